// What the rest of the search needs to know of any statistic.
#pragma once

#include "search/statistics/lomb_scargle.hpp"

namespace epicycle::periods {

/// Checks a method's parameters and flattens it.
Statistic statistic_of(const Method& method);

/// The float64 score at one frequency.
template <class Points>
EPICYCLE_INLINE Exact exact_score(const Points& points, const Task& task, double frequency) {
  return ExactLombScargle<Points>(points, task, frequency).power();
}

/// A score as the user's method defines it.
EPICYCLE_INLINE double reported(const Statistic& statistic, const Curve& curve, double score) {
  return normalized(score, statistic.normalization, curve.chi2);
}

/// Whether reported() changes nothing.
EPICYCLE_INLINE bool reports_as_scanned(const Statistic& statistic) {
  return statistic.normalization == Normalization::standard;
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
