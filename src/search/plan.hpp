// The cost model: which engine scans a task, at what precision and in what pieces.
//
// A plan follows from the task and the kind of device alone, never from the batch or the number of
// threads, so neither can change a result.
#pragma once

#include "search/task.hpp"

namespace epicycle::periods {

/// Fixed-point phases stay exact to 1e-11 of a turn over this many trials.
inline constexpr int kLongestTask = 1 << 26;

/// What a back end's engines cost, in seconds on one CPU thread or one whole GPU.
struct Machine {
  struct Nufft {
    int tiles_at_once;  ///< SIMD lanes.
    int smallest_log_cells;
    int cached_log_cells;
    int largest_log_cells;
    double per_cell;   ///< For each of a transform's cells and passes.
    double per_point;  ///< For each point of a transform.
  };

  /// Float64 tiles that the whole device works on together, where ordinary ones cannot grow.
  struct LargeTiles {
    int log_cells;  ///< 0 on a device without them.
    int part_trials;
    double per_tile;
    double per_transform;
    double per_point;  ///< For each point of a transform.
  };

  struct Fold {
    int trials_at_once;
    double per_point;  ///< For each point and trial, in packed words.
  };

  struct Winding {
    int most_points;  ///< 0 on a device without it.
    int trials_at_once;
    double per_trial;
    double per_point;    ///< For each point and trial.
    int parts_together;  ///< Parts are a warp's, so they come in multiples of this.
  };

  Fold fold;
  Winding winding;
  double per_step;  ///< For each float64 operation on a trial's own histogram or equations.
  Nufft nufft[2];   ///< By Precision.
  LargeTiles large_tiles;
  int direct_trials_at_once;
  double direct_per_point;  ///< For each point and trial.
  double per_curve;         ///< Preparing and confirming.
  double per_curve_point;

  double part_seconds;   ///< A thread's or a block's share of a task.
  double task_seconds;   ///< The longest run that cannot be interrupted.
  double chunk_seconds;  ///< Curves are prepared and uploaded in chunks of about this much work.
  std::uint32_t room;    ///< For one task's candidates.
  int most_threads;      ///< More host threads than this gain nothing.
};

/// Plans `task.scan`, in the precision given or a better one.
void plan_scan(Task& task, const Machine& machine, Engine engine, Precision precision);

/// The most trials that one task should take, given the plan for a longer one.
int longest_task(const Task& task, const Machine& machine);

/// Plans `task.screening`, after the scan.
void plan_screening(Task& task, const Machine& machine);

}  // namespace epicycle::periods
