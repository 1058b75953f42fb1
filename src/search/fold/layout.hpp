// Which histograms a fold keeps, and where. Each trial has a private column of cells, so no two
// lanes or threads ever add to the same one.
#pragma once

#include <array>

#include "search/task.hpp"

namespace epicycle::periods {

/// How many statistics can share one fold.
inline constexpr int kMostFoldMembers = 4;

/// Places in a trial's column. A tally takes one cell for each bin.
struct FoldLayout {
  static constexpr int kUnused = -1;

  int bins;
  int tallies;                         ///< How many are kept. They come first in the column...
  std::array<Tally, kTallies> source;  ///< ...in this order.
  std::array<int, kTallies> start;     ///< By Tally.

  int level_member;  ///< The one statistic that needs the counts level by level.
  int previous;      ///< The counts when the last level ended.
  int cell_sum;      ///< Σ n log₂ n over the cells of the levels that have ended.
  int joint;         ///< [level][bin], if that statistic needs them all at once.
  int workspace;     ///< For a statistic's own use.
  int cells;

  auto operator<=>(const FoldLayout&) const = default;

  /// For the statistics of `members` tasks, in packed words or in float64.
  static FoldLayout of(const Task* tasks, int members, Precision precision);
};

}  // namespace epicycle::periods
