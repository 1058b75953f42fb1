// The fold engine's outline, for every device. A device supplies only the loop that adds points.
#pragma once

#include "search/phase.hpp"
#include "search/statistics/binned.hpp"

namespace epicycle::periods {

/// A phase of -1/2 to 1/2 with 2^32 to a turn, in the low half of the result.
template <class V>
EPICYCLE_INLINE Bits<V> to_word(const V& turns) {
  constexpr double kWordRounder = 0x1.8p20;  // Adding this leaves 32 bits for the fraction.
  return bit_cast<Bits<V>>(turns + kWordRounder);
}

template <class V>
EPICYCLE_INLINE Bits<V> phase_word(const V& time, const V& frequency, double derivative) {
  return to_word(phase_of(time, frequency, derivative));
}

/// Finding a point's phases at a few neighbouring trials of a regular grid by adding 32-bit words.
struct PhaseWalk {
  static constexpr int kMostTrials = 8;

  /// Whether the task's phases can be walked and stay within 1e-9 of a turn. Four rounded steps
  /// from the middle cost 6e-10 of that, and a period derivative's bend may have the rest.
  EPICYCLE_INLINE static bool suits(const Task& task) {
    constexpr double kMostBend = 3e-10;
    const double reach = kMostTrials / 2.0 * task.axis.step * task.curve.baseline;
    return task.axis.list == nullptr && std::fabs(task.derivative) * reach * reach / 2 < kMostBend;
  }

  /// From the trial at `frequency` to the next.
  template <class V>
  EPICYCLE_INLINE static Bits<V> step_of(double time, const V& frequency, double spacing,
                                         double derivative) {
    return to_word(wrapped(time * spacing * (1 - derivative * time * frequency)));
  }
};

/// Folds a curve at the trials of `Rows` histograms. histogram(row) gives one, and add(begin, end)
/// adds those points to all of them.
template <int Rows, class HistogramOf, class Add>
EPICYCLE_INLINE void fold_curve(const Task* tasks, const FoldLayout& layout, HistogramOf histogram,
                                Add add) {
  for (int row = 0; row < Rows; ++row) histogram(row).clear();
  const Curve& curve = tasks->curve;
  const bool by_level = layout.level_member != FoldLayout::kUnused;
  const Statistic& statistic = tasks[by_level ? layout.level_member : 0].statistic;
  for (int level = 0, begin = 0; level < (by_level ? statistic.treatment.levels : 1); ++level) {
    const int end =
        by_level ? curve.folding.level_ends[level] : curve.folding.stride - Folding::kBatch;
    add(begin, end);
    if (by_level && (end > begin || statistic.needs_joint_histogram())) {
      EPICYCLE_ROLLED
      for (int row = 0; row < Rows; ++row) histogram(row).close_level(level, statistic.overlap);
    }
    begin = static_cast<int>(round_up(end, Folding::kBatch));
  }
}

}  // namespace epicycle::periods
