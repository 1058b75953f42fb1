// The direct engine: float64 sums over the points, with a trial in each lane.
#pragma once

#include "search/cpu/sinks.hpp"
#include "search/statistics/direct_sums.hpp"

namespace epicycle::EPICYCLE_ISA {

class DirectEngine {
 public:
  explicit DirectEngine(const Task* task)
      : task_(*task),
        table_(periods::SeriesPlan(*task).table_size()),
        workspace_(periods::model_cells(task->statistic)) {}

  template <class Take>
  int scan(int first, int end, const Take& take) {
    // Long curves take short blocks, so that an interrupt is seen soon.
    constexpr int kPointsPerBlock = 1 << 20;
    const int rows = larger(1, smaller(kRows, kPointsPerBlock / task_.curve.size));
    const int length = smaller(rows, static_cast<int>(ceil_div(end - first, kLanes<double>)));
    const Block<double> block{rows_, length, first, end};
    for (int i = 0; i < length; ++i) {
      Vector<double> frequency{};
      for (int lane = 0; lane < kLanes<double>; ++lane) {
        frequency[lane] = task_.axis.frequency_or_last(task_.first + block.first_of(lane) + i);
      }
      rows_[i] = task_.one_sinusoid() ? periods::direct_sinusoid(task_, frequency)
                                      : periods::direct_harmonics(task_, frequency, table_.data(),
                                                                  workspace_.data());
    }
    take(0, block);
    return block.next();
  }

 private:
  static constexpr int kRows = 128;

  const Task& task_;
  Scratch<Complex<Vector<double>>> table_;
  Scratch<Vector<double>> workspace_;
  Estimate<Vector<double>> rows_[kRows];
};

}  // namespace epicycle::EPICYCLE_ISA
