// What the rest of the search needs to know of any statistic.
#pragma once

#include <vector>

#include "search/statistics/binned.hpp"
#include "search/statistics/lomb_scargle.hpp"

namespace epicycle::periods {

/// Whether the engines can scan it. The others work on Stars.
bool is_statistic(const Method& method);

/// Checks the parameters of those that are, and flattens them, with the same Treatment where they
/// can share.
std::vector<Statistic> statistics_of(std::span<const Method> methods);

/// A score as the user's method defines it.
EPICYCLE_INLINE double reported(const Statistic& statistic, const Curve& curve, double score) {
  switch (statistic.kind) {
    case Statistic::Kind::multi_harmonic:
      return score * curve.chi2;
    case Statistic::Kind::entropy:
      return larger(curve.folding.level_entropy - score, 0.0);
    case Statistic::Kind::pdm:
      return larger(pdm_ceiling(statistic, curve.size) - score, 0.0);
    case Statistic::Kind::fpw:
      return score * statistic.overlap * curve.chi2 / 2;
    case Statistic::Kind::box:
      return score * curve.removed.scale * curve.removed.scale;
    default:
      return normalized(score, statistic.normalization, curve.chi2);
  }
}

/// Whether reported() changes nothing.
EPICYCLE_INLINE bool reports_as_scanned(const Statistic& statistic) {
  return !statistic.folds() && statistic.kind != Statistic::Kind::multi_harmonic &&
         statistic.normalization == Normalization::standard;
}

/// Above 0 if a scan's estimate is not good enough to stand in a periodogram of type T. The bounds
/// are worst cases, several times the errors that occur.
template <class T, class V>
EPICYCLE_INLINE V excess_error(const Statistic& statistic, const Estimate<V>& estimate) {
  constexpr Scalar<V> kTolerance = sizeof(T) == sizeof(float) ? 4e-4 : 2e-9;
  const bool divides_by_residual = statistic.normalization == Normalization::model ||
                                   statistic.normalization == Normalization::log;
  const V scale = divides_by_residual ? splat<V>(1) - estimate.score : splat<V>(1);
  return estimate.error - kTolerance * scale;
}

}  // namespace epicycle::periods
