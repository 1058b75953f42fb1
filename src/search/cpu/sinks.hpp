// Where a CPU engine's scores go.
#pragma once

#include "search/cpu/exact.hpp"
#include "search/peaks/shortlist.hpp"

namespace epicycle::EPICYCLE_ISA {

using periods::Estimate;
using periods::Task;

/// The estimates of a run of trials, as engines leave them: each lane has `length` trials in a row.
template <class T>
struct Block {
  Estimate<Vector<T>>* rows;
  int length;
  int first;  ///< Counted from the task's first trial.
  int end;    ///< Trials from here on are not the task's, or another part's.

  [[nodiscard]] int first_of(int lane) const { return first + lane * length; }

  [[nodiscard]] int next() const { return first_of(kLanes<T>); }

  [[nodiscard]] int size_of(int lane) const {
    return larger(0, smaller(length, end - first_of(lane)));
  }

  [[nodiscard]] Estimate<T> at(int lane, int i) const {
    const T* row = reinterpret_cast<const T*>(rows + i);
    return {row[lane], row[kLanes<T> + lane]};
  }

  /// Marks the trials that are masked or past the end.
  void mark_absent(const Task& task) const {
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      const int size = size_of(lane);
      const std::int64_t trial = task.first + first_of(lane);
      const bool masks = size > 0 && task.axis.may_mask(trial, size);
      for (int i = masks ? 0 : size; i < length; ++i) {
        if (i < size && !task.axis.masked(trial + i)) continue;
        rows[i].score[lane] = Estimate<T>::absent().score;
        rows[i].error[lane] = Estimate<T>::absent().error;
      }
    }
  }
};

/// Keeps the candidates for a curve's best peaks, and the spectrum's moments.
class PeakSink {
 public:
  PeakSink(const Task& task, const periods::Shortlist& shortlist, periods::Moments<double>& moments)
      : task_(task), shortlist_(shortlist), moments_(moments) {}

  template <class T>
  void take(const Block<T>& block) const {
    block.mark_absent(task_);
    periods::Moments<Vector<T>> sums{};
    // Most of a lane is far below the floor, so its highest bound is noted for each stretch.
    constexpr int kStretch = 192;
    for (int begin = 0; begin < block.length; begin += kStretch) {
      const int end = smaller(block.length, begin + kStretch);
      Vector<T> highest = splat<Vector<T>>(-1);
      for (int i = begin; i < end; ++i) {
        sums.include(block.rows[i].score);
        highest = larger(highest, block.rows[i].upper());
      }
      for (int lane = 0; lane < kLanes<T>; ++lane) {
        if (shortlist_.rounded_up(highest[lane]) < shortlist_.floor()) continue;
        const int size = block.size_of(lane);
        shortlist_.screen(
            SoloTeam{}, [&](int i) { return block.at(lane, i); }, block.first_of(lane), size,
            [&](const auto& visit) {
              for (int i = begin; i < smaller(end, size); ++i) visit(i);
            });
      }
    }
    moments_ = moments_ + periods::Moments<double>{lane_sum(sums.count), lane_sum(sums.sum),
                                                   lane_sum(sums.sum_of_squares)};
  }

 private:
  const Task& task_;
  const periods::Shortlist& shortlist_;
  periods::Moments<double>& moments_;
};

/// Stores every score, and evaluates afresh those that the scan leaves in doubt.
template <class Out>
class SpectrumSink {
 public:
  SpectrumSink(const Task& task, Out* out) : task_(task), out_(out) {}

  template <class T>
  void take(const Block<T>& block) const {
    block.mark_absent(task_);
    Vector<T> special{};  // Above 0 in lanes with a trial that is absent or in doubt.
    for (int i = 0; i < block.length; ++i) {
      const auto& row = block.rows[i];
      const auto excess = periods::excess_error<Out>(task_.statistic, row);
      special = larger(special, larger(excess, -row.score));
    }
    const bool as_scanned = periods::reports_as_scanned(task_.statistic);
    for (int lane = 0; lane < kLanes<T>; ++lane) {
      const int size = block.size_of(lane);
      Out* out = out_ + (size > 0 ? block.first_of(lane) : 0);
      if (as_scanned && special[lane] == 0) {
        for (int i = 0; i < size; ++i) out[i] = static_cast<Out>(block.at(lane, i).score);
      } else {
        for (int i = 0; i < size; ++i) {
          out[i] = static_cast<Out>(value_of(block.at(lane, i), block.first_of(lane) + i));
        }
      }
    }
  }

 private:
  template <class T>
  [[nodiscard]] double value_of(const Estimate<T>& estimate, int trial) const {
    if (estimate.score < 0) return kNaN;
    const double score = periods::excess_error<Out>(task_.statistic, estimate) <= 0
                             ? estimate.score
                             : score_at(task_, task_.axis.frequency(task_.first + trial)).score;
    return periods::reported(task_.statistic, task_.curve, score);
  }

  const Task& task_;
  Out* out_;
};

}  // namespace epicycle::EPICYCLE_ISA
