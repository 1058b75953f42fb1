#include "search/fold/layout.hpp"

#include <algorithm>
#include <utility>

#include "search/statistics/box.hpp"
#include "search/statistics/viterbi.hpp"

namespace epicycle::periods {
namespace {

using Kind = Statistic::Kind;

bool uses(const Statistic& statistic, int tally) {
  if (statistic.kind == Kind::fpw || statistic.kind == Kind::matched_filter ||
      statistic.kind == Kind::box) {
    return tally == kWeights || tally == kProducts;
  }
  return tally == kCounts || (tally == kValues && !statistic.has_levels());
}

}  // namespace

FoldLayout FoldLayout::of(const Task* tasks, int members, Precision precision) {
  const int bins = tasks->statistic.bins;
  FoldLayout layout{bins, 0, {}, {}, kUnused, kUnused, kUnused, kUnused, kUnused, 0};
  const auto claim = [&](int cells) { return std::exchange(layout.cells, layout.cells + cells); };
  const auto* end = tasks + members;

  const bool packed = precision == Precision::float32 && tasks->curve.folding.count_bits < 32;
  for (int tally = 0; tally < kTallies; ++tally) {
    layout.start[tally] = kUnused;
    if (std::none_of(tasks, end, [&](const Task& task) { return uses(task.statistic, tally); }))
      continue;
    if (tally == kValues && packed) {
      layout.start[tally] = layout.start[kCounts];
    } else {
      layout.source[layout.tallies++] = static_cast<Tally>(tally);
      layout.start[tally] = claim(bins);
    }
  }

  int workspace = 0;
  for (int member = 0; member < members; ++member) {
    const Statistic& statistic = tasks[member].statistic;
    const int levels = statistic.treatment.levels;
    if (statistic.has_levels()) {
      layout.level_member = member;
      layout.previous = claim(bins);
      layout.cell_sum = claim(1);
    }
    if (statistic.needs_joint_histogram()) layout.joint = claim(levels * bins);
    if (statistic.kind == Kind::viterbi)
      workspace = std::max(workspace, viterbi_workspace(bins, levels));
    if (statistic.kind == Kind::matched_filter) workspace = std::max(workspace, bins);
    if (statistic.kind == Kind::box)
      workspace = std::max<int>(workspace, round_up(bins, kBoxStartsAtOnce) - bins);
  }
  layout.workspace = claim(workspace);
  return layout;
}

}  // namespace epicycle::periods
