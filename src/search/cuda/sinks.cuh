// Where a GPU engine's scores go.
//
// An engine calls take() with one tile at a time. Thread t holds trials t + Threads * i, and
// lends enough shared memory for all of them, which it may use again after its next barrier.
#pragma once

#include "runtime/cuda/warp_team.cuh"
#include "search/cuda/launch.cuh"
#include "search/statistics/statistic.hpp"

namespace epicycle::periods::gpu {

using cuda::kWarp;
using cuda::WarpTeam;

/// The whole block copies `count` objects, and waits for them.
template <class T>
__device__ void copy_together(T* target, const T* source, int count) {
  for (unsigned i = threadIdx.x; i < count * sizeof(T) / sizeof(int); i += blockDim.x) {
    reinterpret_cast<int*>(target)[i] = reinterpret_cast<const int*>(source)[i];
  }
  __syncthreads();
}

/// This block's task, in shared memory.
__device__ inline const DeviceTask& shared_task(const DeviceTask* tasks) {
  __shared__ DeviceTask task;
  copy_together(&task, tasks + blockIdx.x, 1);
  return task;
}

/// Bit i is set if this thread's trial i is masked or past the end.
__device__ __noinline__ inline unsigned absent_trials(const Task& task, int first, int size,
                                                      int items) {
  unsigned absent = 0;
  for (int i = 0; i < items; ++i) {
    const int trial = i * static_cast<int>(blockDim.x) + static_cast<int>(threadIdx.x);
    if (trial >= size || task.axis.masked(task.first + first + trial)) absent |= 1U << i;
  }
  return absent;
}

template <int Threads, class T, int Items>
__device__ __forceinline__ void mark_absent(const Task& task, int first, int size,
                                            Estimate<T> (&mine)[Items]) {
  if (size == Items * Threads && !task.axis.may_mask(task.first + first, size)) return;
  const unsigned absent = absent_trials(task, first, size, Items);
#pragma unroll
  for (int i = 0; i < Items; ++i) {
    if (absent >> i & 1) mine[i] = Estimate<T>::absent();
  }
}

/// Keeps the candidates for a curve's best peaks, and the spectrum's moments.
template <class T, int Threads>
class PeakSink {
 public:
  PeakSink() = default;
  __device__ explicit PeakSink(const DeviceTask& task)
      : task_(&task), floor_(task.shortlist().floor()) {}

  template <int Items>
  __device__ __forceinline__ void take(Estimate<T> (&mine)[Items], int first, int size,
                                       Estimate<T>* lent) {
    mark_absent<Threads>(*task_, first, size, mine);
    T highest = -1;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      moments_.include(mine[i].score);
      highest = larger(highest, mine[i].upper());
    }
    // Most tiles have nothing above the floor, and never leave the registers.
    if (__syncthreads_or(Shortlist::rounded_up(highest) >= floor_)) {
#pragma unroll
      for (int i = 0; i < Items; ++i) lent[i * Threads + threadIdx.x] = mine[i];
      __syncthreads();
      const int begin = static_cast<int>(threadIdx.x) / kWarp * kWarp * Items;
      task_->shortlist().screen(
          WarpTeam(), [&](int i) { return lent[i]; }, first, size, begin,
          min(size, begin + kWarp * Items));
    }
    floor_ = task_->shortlist().floor();  // Asked for now, so that it has arrived by the next tile.
  }

  __device__ void finish(int part) const {
    __shared__ Moments<double> by_warp[Threads / kWarp];
    const WarpTeam warp;
    const Moments<T> mine = team_sum(warp, moments_);
    if (warp.rank() == 0)
      by_warp[threadIdx.x / kWarp] = {mine.count, mine.sum, mine.sum_of_squares};
    __syncthreads();
    if (threadIdx.x != 0) return;
    Moments<double> total{};
    for (const auto& moments : by_warp) total = total + moments;
    task_->moments[part] = total;
  }

 private:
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
    mark_absent<Threads>(*task_, first, size, mine);
    Out* out = static_cast<Out*>(task_->spectrum) + first;
    const Statistic statistic = task_->statistic;
#pragma unroll
    for (int i = 0; i < Items; ++i) {
      const int trial = i * Threads + static_cast<int>(threadIdx.x);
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

  __device__ void finish(int /*part*/) const {
    if (doubts_) atomic_raise(task_->board->listed, 1);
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
