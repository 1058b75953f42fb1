// From a candidate trial to a peak, in float64.
#pragma once

#include "search/peaks/climb.hpp"
#include "search/peaks/shortlist.hpp"

namespace epicycle::periods {

/// The trial beside a candidate, and how far towards it refinement may go.
struct Side {
  double frequency;  ///< The candidate's own, if the range or a mask ends here.
  double limit;
};

EPICYCLE_INLINE Side side_of(const Task& task, std::int64_t trial, int direction) {
  const Axis& axis = task.axis;
  const double here = axis.frequency(trial);
  const std::int64_t next = trial + direction;
  if (next < 0 || next >= axis.size) return {here, here};
  const double there = axis.frequency(next);
  if (there == 0 || axis.masked(next)) return {here, here};

  // In a list, a spacing well over the one on the other side is a band that was left out.
  constexpr double kGap = 1.9;
  const std::int64_t opposite = trial - direction;
  const double spacing = std::fabs(there - here);
  const bool gap = axis.list != nullptr && opposite >= 0 && opposite < axis.size &&
                   spacing > kGap * std::fabs(axis.list[opposite] - here);
  if (gap || axis.masked_between(smaller(here, there), larger(here, there))) return {there, here};
  const double half_width = 0.5 / task.curve.baseline;
  return {there, spacing <= half_width ? there : here + direction * half_width};
}

EPICYCLE_INLINE bool clears_floor(const Peak& on_grid, const Bars& bars) {
  return on_grid.frequency > 0 && on_grid.score > 0 && on_grid.score >= bars.floor;
}

/// Of equal neighbours, the lower frequency is the peak.
EPICYCLE_INLINE bool overshadows(const Peak& neighbour, const Peak& on_grid) {
  return neighbour.frequency < on_grid.frequency ? neighbour.score >= on_grid.score
                                                 : neighbour.score > on_grid.score;
}

/// A peak can gain more than the margin allows, near a singular fit or a bin's edge. Such a peak is
/// listed only when many are asked for, so it must not take first place: it stays at its trial.
EPICYCLE_INLINE Peak refined_or_not(const Peak& on_grid, const Peak& top, const Bars& bars) {
  return on_grid.score >= bars.contender || top.score < bars.best ? top : on_grid;
}

/// For a smooth statistic: the peak at a candidate, or no peak if it is not a local maximum above
/// the floor after all. score(frequency) gives an Exact.
template <class Score>
EPICYCLE_INLINE Peak confirm(const Task& task, const Bars& bars, const Candidate& candidate,
                             const Score& score) {
  const std::int64_t trial = task.first + candidate.trial;
  const double frequency = task.axis.frequency(trial);
  const Peak on_grid{frequency, score(frequency).score};
  if (!clears_floor(on_grid, bars)) return {};
  if (!task.screening.refine) return on_grid;

  // Beside a singular frequency the power can rise all the way in. Refinement stops short of that.
  const auto firm_score = [&](double between) {
    const Exact exact = score(between);
    return exact.fragile ? 0 : exact.score;
  };
  Peak ends[2] = {on_grid, on_grid};
  for (int end = 0; end < 2; ++end) {
    const Side side = side_of(task, trial, 2 * end - 1);
    if (side.frequency == frequency) continue;
    const double beside = score(side.frequency).score;
    if (overshadows({side.frequency, beside}, on_grid)) return {};
    if (side.limit == frequency) continue;
    ends[end] = {side.limit, side.limit == side.frequency ? beside : firm_score(side.limit)};
  }
  // On a grid coarser than a peak, a limit can be higher than the trial.
  Peak start = on_grid;
  for (const Peak& end : ends) start = end.score > start.score ? end : start;
  const Peak top = climb(ends[0], start, ends[1], 1 / task.curve.baseline, firm_score);
  return refined_or_not(on_grid, top, bars);
}

/// A binned statistic is a step function, with no slope to climb. It is evaluated at once at a
/// candidate, its two neighbours, and a finer grid between them.
struct FineGrid {
  static constexpr int kSize = 16;
  static constexpr int kDivisions = 7;

  /// The candidate, then pairs below and above it: the neighbours, and the steps outwards.
  EPICYCLE_INLINE static double frequency(const Task& task, const Candidate& candidate, int index) {
    const std::int64_t trial = task.first + candidate.trial;
    const double here = task.axis.frequency(trial);
    const int step = (index - 1) / 2;
    if (index == 0 || step == kDivisions) return here;
    const Side side = side_of(task, trial, index % 2 == 1 ? -1 : 1);
    return step == 0 ? side.frequency : here + (side.limit - here) * step / kDivisions;
  }

  /// As confirm(), from the scores at those frequencies.
  EPICYCLE_INLINE static Peak confirm(const Task& task, const Bars& bars, const Peak* fine) {
    const Peak& on_grid = fine[0];
    if (!clears_floor(on_grid, bars)) return {};
    if (!task.screening.refine) return on_grid;
    if (overshadows(fine[1], on_grid) || overshadows(fine[2], on_grid)) return {};
    // A gain within rounding is the same step, and no reason to move.
    constexpr double kLeastGain = 1 + 1e-12;
    Peak top = on_grid;
    for (int i = 3; i < kSize; ++i) top = fine[i].score > top.score * kLeastGain ? fine[i] : top;
    return refined_or_not(on_grid, top, bars);
  }
};

}  // namespace epicycle::periods
