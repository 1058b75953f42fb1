#include "search/sharing.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <vector>

#include "search/fold/layout.hpp"

namespace epicycle::periods {
namespace {

int most_members(const Task& task) {
  if (task.statistic.folds()) return task.statistic.uses_up_fold() ? 1 : kMostFoldMembers;
  const bool tiled = task.scan.engine == Engine::nufft && !task.scan.large_tiles;
  return tiled && task.one_sinusoid() ? kMostMembers : 1;
}

/// Tasks that agree in this have the same phases, in the same order.
auto scan_of(const Task& task) {
  const std::uint64_t points =
      task.statistic.folds() ? std::bit_cast<std::uintptr_t>(task.curve.time) : task.curve.digest;
  return std::tuple(most_members(task), points, task.curve.size, task.derivative, task.first,
                    task.count, task.axis.step, task.statistic.bins, task.statistic.fit_mean,
                    task.scan.precision, task.scan.log_cells, task.scan.part_trials);
}

/// Sorts by scan_of(), moving each large Task only once.
void sort_by_scan(std::span<Task> tasks) {
  std::vector<std::pair<decltype(scan_of(tasks[0])), std::size_t>> order;
  order.reserve(tasks.size());
  for (std::size_t i = 0; i < tasks.size(); ++i) order.emplace_back(scan_of(tasks[i]), i);
  std::ranges::sort(order);
  const auto alike = [](const auto& a, const auto& b) { return a.first == b.first; };
  if (std::ranges::adjacent_find(order, alike) == order.end()) return;
  const std::vector<Task> unsorted(tasks.begin(), tasks.end());
  for (std::size_t i = 0; i < tasks.size(); ++i) tasks[i] = unsorted[order[i].second];
}

}  // namespace

void share_scans(std::span<Task> tasks) {
  sort_by_scan(tasks);
  for (std::size_t first = 0; first < tasks.size(); first += tasks[first].scan.members) {
    Task& lead = tasks[first];
    // A fold can follow the levels of only one statistic.
    bool levels_taken = lead.statistic.has_levels();
    int members = 1;
    for (; members < most_members(lead) && first + members < tasks.size(); ++members) {
      Task& next = tasks[first + members];
      if (scan_of(next) != scan_of(lead) || (levels_taken && next.statistic.has_levels())) break;
      levels_taken |= next.statistic.has_levels();
      next.scan.members = 0;
    }
    lead.scan.members = members;
  }
}

}  // namespace epicycle::periods
