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

/// The peak at a candidate, or no peak if it is not a local maximum above the floor after all.
/// score(frequency) gives an Exact.
template <class Score>
EPICYCLE_INLINE Peak confirm(const Task& task, const Outcome& outcome, const Candidate& candidate,
                             const Score& score) {
  const std::int64_t trial = task.first + candidate.trial;
  const double frequency = task.axis.frequency(trial);
  const Peak on_grid{frequency, frequency > 0 ? score(frequency).score : 0};
  if (!(on_grid.score > 0 && on_grid.score >= outcome.floor)) return {};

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
    // Of equal neighbours, the lower frequency is the peak.
    if (beside > on_grid.score || (end == 0 && beside == on_grid.score)) return {};
    if (side.limit == frequency) continue;
    ends[end] = {side.limit, side.limit == side.frequency ? beside : firm_score(side.limit)};
  }
  // On a grid coarser than a peak, a limit can be higher than the trial.
  Peak start = on_grid;
  for (const Peak& end : ends) start = end.score > start.score ? end : start;
  const Peak top = climb(ends[0], start, ends[1], 1 / task.curve.baseline, firm_score);

  // Near a singular fit a peak can gain more than the margin allows. Such a peak is listed only
  // when many are asked for, so it must not take first place: it stays at its trial.
  const bool contender = on_grid.score >= task.screening.keep * outcome.best;
  return contender || top.score < outcome.best ? top : on_grid;
}

}  // namespace epicycle::periods
