// Where a GPU engine's scores go.
//
// An engine calls take() with one tile at a time, from a block or from a warp of `Threads` threads.
// `order` says which of the tile's trials each of a thread's estimates is. The engine lends enough
// shared memory for the tile, and may use it again after those threads next synchronise.
#pragma once

#include "runtime/cuda/block_team.cuh"
#include "search/cuda/shared_task.cuh"
#include "search/statistics/statistic.hpp"

namespace epicycle::periods::gpu {

/// The usual order: thread t has the trials t + Threads · i.
template <int Threads>
struct Striped {
  __device__ int operator()(int i) const {
    return i * Threads + static_cast<int>(threadIdx.x) % Threads;
  }
};

/// Bit i is set if this thread's trial i is masked or past the end.
template <class Order>
__device__ __noinline__ unsigned absent_trials(const Task& task, int first, int size, int items,
                                               Order order) {
  unsigned absent = 0;
  for (int i = 0; i < items; ++i) {
    if (order(i) >= size || task.axis.masked(task.first + first + order(i))) absent |= 1U << i;
  }
  return absent;
}

/// Returns whether any might be.
template <int Threads, class T, int Items, class Order>
__device__ __forceinline__ bool mark_absent(const Task& task, int first, int size,
                                            Estimate<T> (&mine)[Items], Order order) {
  if (size == Items * Threads && !task.axis.may_mask(task.first + first, size)) return false;
  const unsigned absent = absent_trials(task, first, size, Items, order);
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    if (absent >> i & 1) mine[i] = Estimate<T>::absent();
  }
  return true;
}

/// Keeps the candidates for a curve's best peaks, and the spectrum's moments.
template <class T, int Threads>
class PeakSink {
 public:
  PeakSink() = default;
  __device__ explicit PeakSink(const DeviceTask& task)
      : task_(&task), floor_(task.shortlist().floor()) {}

  template <int Items, class Order = Striped<Threads>>
  __device__ __forceinline__ void take(Estimate<T> (&mine)[Items], int first, int size,
                                       Estimate<T>* lent, Order order = {}) {
    if (mark_absent<Threads>(*task_, first, size, mine, order)) {
#pragma unroll
      for (int i = 0; i < Items; ++i) moments_.include(mine[i].score);
    } else {
#pragma unroll
      for (int i = 0; i < Items; ++i) {
        moments_.sum += mine[i].score;
        moments_.sum_of_squares += mine[i].score * mine[i].score;
      }
      moments_.count += Items;
    }
    T highest = -1;
#pragma unroll
    for (int i = 0; i < Items; ++i) highest = fmax(highest, mine[i].upper());
    // Most tiles have nothing above the floor, and never leave the registers.
    if (any(Shortlist::rounded_up(highest) >= floor_)) {
      unsigned flagged = 0;
#pragma unroll
      for (int i = 0; i < Items; ++i) {
        lent[order(i)] = mine[i];
        flagged |= Shortlist::rounded_up(mine[i].upper()) >= floor_ ? 1U << i : 0;
      }
      any(true);
      if (__any_sync(~0U, flagged != 0)) screen(*task_, lent, first, size, flagged, order);
    }
    floor_ = task_->shortlist().floor();  // Asked for now, so that it has arrived by the next tile.
  }

  /// For a part that this team has scanned.
  template <class Team = cuda::BlockTeam>
  __device__ void finish(int part, Team team = {}) const {
    const Moments<double> total =
        team_sum(team, Moments<double>{moments_.count, moments_.sum, moments_.sum_of_squares});
    if (team.rank() == 0) task_->moments[part] = total;
  }

 private:
  /// Also synchronises.
  static __device__ __forceinline__ bool any(bool vote) {
    if constexpr (Threads > kWarp) return __syncthreads_or(vote);
    __syncwarp();
    return __any_sync(~0U, vote);
  }

  template <class Order>
  static __device__ __noinline__ void screen(const DeviceTask& task, const Estimate<T>* tile,
                                             int first, int size, unsigned flagged, Order order) {
    task.shortlist().screen(
        WarpTeam(), [&](int i) { return tile[i]; }, first, size,
        [&](const auto& visit) {
          for (unsigned left = flagged; left != 0; left &= left - 1) visit(order(__ffs(left) - 1));
        });
  }

  const DeviceTask* task_;
  float floor_;
  Moments<T> moments_{};
};

/// No score is negative, so this marks the trials that resolve_doubts() must evaluate afresh.
inline constexpr float kInDoubt = -1;

/// Stores every score.
template <class Out, int Threads>
class SpectrumSink {
 public:
  SpectrumSink() = default;
  __device__ explicit SpectrumSink(const DeviceTask& task) : task_(&task) {}

  template <class T, int Items>
  __device__ __forceinline__ void take(Estimate<T> (&mine)[Items], int first, int size,
                                       Estimate<T>* /*lent*/) {
    const Striped<Threads> order;
    mark_absent<Threads>(*task_, first, size, mine, order);
    Out* out = static_cast<Out*>(task_->spectrum) + first;
    const Statistic statistic = task_->statistic;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const int trial = order(i);
      Out value = static_cast<Out>(mine[i].score);
      if (value < 0) {
        value = Out{kNaN};
      } else if (excess_error<Out>(statistic, mine[i]) > 0) {
        value = kInDoubt;
        doubts_ = true;
      } else if (!reports_as_scanned(statistic)) {
        value = in_users_terms(*task_, mine[i].score);
      }
      if (trial < size) out[trial] = value;
    }
  }

  __device__ void finish(int part) const {
    const bool any = __syncthreads_or(doubts_);
    if (threadIdx.x == 0) task_->doubtful[part] = any;
  }

 private:
  static __device__ __noinline__ Out in_users_terms(const Task& task, double score) {
    return static_cast<Out>(reported(task.statistic, task.curve, score));
  }

  const DeviceTask* task_;
  bool doubts_ = false;
};

/// Calls launch(std::type_identity<Sink>) with the sink for `goal`, for scores of type T.
template <class T, int Threads = kScanThreads, class Launcher>
void with_sink(Goal goal, Launcher launch) {
  if (goal == Goal::peaks) return launch(std::type_identity<PeakSink<T, Threads>>{});
  if (goal == Goal::spectrum32) return launch(std::type_identity<SpectrumSink<float, Threads>>{});
  if constexpr (std::is_same_v<T, double>)
    launch(std::type_identity<SpectrumSink<double, Threads>>{});
}

}  // namespace epicycle::periods::gpu
