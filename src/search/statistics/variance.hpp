// AOV, PDM and FPW: three readings of the variance that the bins' means explain.
#pragma once

#include "search/fold/histogram.hpp"

namespace epicycle::periods {

template <class V>
struct Explained {
  Estimate<V> share;  ///< Of the variance.
  V filled;           ///< Bins that have a point.
};

/// Σ (a bin's sum)² / (its weight), over the overlap.
///
/// That is the squared length of a projection of the values, so rounding them moves its root by no
/// more than the length of the rounding.
template <Tally Weight, Tally Sum, class Histogram>
EPICYCLE_INLINE auto explained_by_bins(const Histogram& histogram, const Statistic& statistic) {
  using V = typename Histogram::Real;
  using T = Scalar<V>;
  V between{};
  V filled{};
  histogram.template each_bin<Weight, Sum>(
      statistic.overlap, [&](int, const V& weight, const V& sum) {
        between += sum * sum * reciprocal(larger(weight, splat<V>(std::numeric_limits<T>::min())));
        filled += weight > T{0} ? splat<V>(1) : V{};
      });
  const V share = smaller(between * static_cast<T>(1.0 / statistic.overlap), splat<V>(1));
  if constexpr (Histogram::kPacked) {
    const T relative =
        histogram.rounding(Weight) + std::numeric_limits<T>::epsilon() * (8 + statistic.bins);
    const T length = histogram.rounding(Sum);
    const V root = square_root(share * (1 + relative)) + length;
    return Explained<V>{{share, root * root - share}, filled};
  } else {
    return Explained<V>{{share, V{}}, filled};
  }
}

template <class Histogram>
EPICYCLE_INLINE auto aov(const Histogram& histogram, const Statistic& statistic, int points) {
  using V = typename Histogram::Real;
  using T = Scalar<V>;
  // Bins with no scatter at all get a large finite score, rather than one made of rounding.
  constexpr T kLeastScatter = 1e-12;
  const auto freedom = static_cast<T>(larger(points - statistic.bins, 0) / (statistic.bins - 1.0));
  const auto ratio = [&](const V& share) {
    return freedom * share / larger(1 - share, splat<V>(kLeastScatter));
  };
  const Estimate<V> share = explained_by_bins<kCounts, kValues>(histogram, statistic).share;
  const V score = ratio(share.score);
  return Estimate<V>{score, ratio(share.upper()) - score};
}

/// PDM's θ is this less the search's score.
EPICYCLE_INLINE double pdm_ceiling(const Statistic& statistic, int points) {
  const double counted = static_cast<double>(statistic.overlap) * points;
  return statistic.overlap * (points - 1.0) / larger(counted - statistic.bins, 1.0);
}

template <class Histogram>
EPICYCLE_INLINE auto pdm(const Histogram& histogram, const Statistic& statistic, int points) {
  using V = typename Histogram::Real;
  using T = Scalar<V>;
  const auto [share, filled] = explained_by_bins<kCounts, kValues>(histogram, statistic);
  const auto ceiling = static_cast<T>(pdm_ceiling(statistic, points));
  const V freedom = static_cast<T>(statistic.overlap) * static_cast<T>(points) - filled;
  const V gain = static_cast<T>(statistic.overlap * (points - 1.0)) / larger(freedom, splat<V>(1));
  // With every point alone in its bin there is no scatter to measure, and θ says so by being 1.
  const V score = freedom > T{0} ? (ceiling - gain) + gain * share.score : splat<V>(ceiling - 1);
  constexpr T kRounding = Histogram::kPacked ? 4 * std::numeric_limits<T>::epsilon() : 0;
  return Estimate<V>{larger(score, V{}), gain * share.error + kRounding * ceiling};
}

template <class Histogram>
EPICYCLE_INLINE auto fpw(const Histogram& histogram, const Statistic& statistic) {
  return explained_by_bins<kWeights, kProducts>(histogram, statistic).share;
}

}  // namespace epicycle::periods
