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

/// Folds a curve at the trials of `Rows` histograms, of which histogram(row) gives one.
///
/// The members of `team` share the histograms. Between them, their calls to add(begin, end) add
/// those points to all the rows; and each looks after its own rows, those at its rank in steps of
/// its size.
template <int Rows, class Team, class HistogramOf, class Add>
EPICYCLE_INLINE void fold_curve(const Team& team, const Task* tasks, const FoldLayout& layout,
                                HistogramOf histogram, Add add) {
  EPICYCLE_ROLLED
  for (int row = team.rank(); row < Rows; row += team.size()) histogram(row).clear();
  const Curve& curve = tasks->curve;
  const bool by_level = layout.level_member != FoldLayout::kUnused;
  const Statistic& statistic = tasks[by_level ? layout.level_member : 0].statistic;
  const int levels = by_level ? statistic.treatment.levels : 1;
  const int overlap = statistic.overlap;
  const bool every_level = statistic.needs_joint_histogram();
  const int* level_ends = curve.folding.level_ends;
  int next_end = by_level ? level_ends[0] : curve.folding.stride;
  for (int level = 0, begin = 0; level < levels; ++level) {
    const int end = next_end;
    if (level + 1 < levels)
      next_end = level_ends[level + 1];  // Asked for well before it is needed.
    if (end == begin && !every_level) continue;
    team.sync();
    add(begin, end);
    team.sync();
    EPICYCLE_ROLLED
    for (int row = team.rank(); by_level && row < Rows; row += team.size())
      histogram(row).close_level(level, overlap);
    begin = (end + Folding::kBatch - 1) & -Folding::kBatch;
  }
}

}  // namespace epicycle::periods
