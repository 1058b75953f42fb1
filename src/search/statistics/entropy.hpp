// Conditional entropy. The search's score is the entropy of the levels less this: what the phase
// tells of the level, which is small for noise and so keeps its digits in float32.
#pragma once

#include "search/fold/histogram.hpp"

namespace epicycle::periods {

/// The count at one bin and level, with the `level_overlap` - 1 levels before it.
template <class Cells>
EPICYCLE_INLINE auto overlapped_cell(const Cells& joint, const Statistic& statistic, int bin,
                                     int level) {
  const Treatment& treatment = statistic.treatment;
  auto count = joint[level * statistic.bins + bin];
  for (int back = 1; back < treatment.level_overlap; ++back) {
    count += joint[(level - back + (level < back ? treatment.levels : 0)) * statistic.bins + bin];
  }
  return count;
}

/// How many points the cells hold in all.
EPICYCLE_INLINE double overlapped_points(const Statistic& statistic, int points) {
  return static_cast<double>(points) * statistic.overlap * statistic.treatment.level_overlap;
}

template <class Histogram>
EPICYCLE_INLINE auto conditional_entropy(const Histogram& histogram, const Statistic& statistic,
                                         const Curve& curve) {
  using V = typename Histogram::Real;
  using T = Scalar<V>;
  V cell_sum = histogram.cell_sum();
  const int levels = statistic.treatment.levels;
  V bin_sum{};
  histogram.template each_bin<kCounts, kCounts>(
      statistic.overlap, [&](int bin, const V& count, const V&) {
        bin_sum += n_log2_n(count * static_cast<T>(statistic.treatment.level_overlap));
        if constexpr (!Histogram::kPacked) {
          for (int level = 0; statistic.needs_joint_histogram() && level < levels; ++level) {
            cell_sum += n_log2_n(overlapped_cell(histogram.joint(), statistic, bin, level));
          }
        }
      });
  const auto per_point =
      static_cast<T>(std::numbers::ln2 / overlapped_points(statistic, curve.size));
  const V score = static_cast<T>(curve.folding.level_entropy) - (bin_sum - cell_sum) * per_point;
  // The counts are exact. What rounds is two long sums, neither above the sum over bins.
  const T rounding =
      Histogram::kPacked ? std::numeric_limits<T>::epsilon() * (8 + statistic.bins + levels) : 0;
  return Estimate<V>{larger(score, V{}), rounding * (bin_sum * per_point + 1)};
}

}  // namespace epicycle::periods
