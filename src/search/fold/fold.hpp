// The fold engine's outline, for every device. A device supplies only the loop that adds points.
#pragma once

#include "search/phase.hpp"
#include "search/statistics/binned.hpp"

namespace epicycle::periods {

/// A phase with 2^32 to a turn, from one of -1/2 to 1/2.
template <class V>
EPICYCLE_INLINE Lanes<std::uint32_t, V> to_phase_word(const V& turns) {
  constexpr double kWordRounder = 0x1.8p20;  // Adding this leaves 32 bits for the fraction.
  return converted<Lanes<std::uint32_t, V>>(bit_cast<Bits<V>>(turns + kWordRounder));
}

/// A point's phases at a few neighbouring trials of a regular grid, by adding 32-bit words.
template <class Word>
struct PhaseWalk {
  static constexpr int kMostTrials = 8;

  Word phase;
  Word step;

  /// Whether the task's phases can be walked and stay within 1e-9 of a turn. Four rounded steps
  /// from the middle cost 6e-10 of that, and a period derivative's bend may have the rest.
  EPICYCLE_INLINE static bool suits(const Task& task) {
    constexpr double kMostBend = 3e-10;
    const double reach = kMostTrials / 2.0 * task.axis.step * task.curve.baseline;
    return task.axis.list == nullptr && std::fabs(task.derivative) * reach * reach / 2 < kMostBend;
  }

  /// Starting `before` trials before the one at `frequency`.
  template <class V>
  EPICYCLE_INLINE static PhaseWalk around(double time, const V& frequency, double spacing,
                                          double derivative, unsigned before) {
    const V slope = time * spacing * (1 - derivative * time * frequency);
    const Word step = to_phase_word(wrapped(slope));
    return {to_phase_word(phase_of(splat<V>(time), frequency, derivative)) - before * step, step};
  }
};

/// Folds a curve at the trials of `Rows` histograms. histogram(row) gives one, and add(begin, end)
/// adds those points to all of them. Leaves in `cell_sums` each one's Σ n ln n over phase and
/// level.
template <int Rows, class Real, class HistogramOf, class Add>
EPICYCLE_INLINE void fold_curve(const Task* tasks, const FoldLayout& layout, HistogramOf histogram,
                                Add add, Real (&cell_sums)[Rows]) {
  for (int row = 0; row < Rows; ++row) {
    histogram(row).clear();
    cell_sums[row] = Real{};
  }
  const Curve& curve = tasks->curve;
  const bool by_level = layout.level_member != FoldLayout::kUnused;
  const Statistic& statistic = tasks[by_level ? layout.level_member : 0].statistic;
  for (int level = 0, begin = 0; level < (by_level ? statistic.treatment.levels : 1); ++level) {
    const int end = by_level ? curve.folding.level_ends[level] : curve.size;
    add(begin, end);
    if (by_level && (end > begin || statistic.needs_joint_histogram())) {
      for (int row = 0; row < Rows; ++row) {
        cell_sums[row] += histogram(row).close_level(level, statistic.overlap);
      }
    }
    begin = end;
  }
}

}  // namespace epicycle::periods
