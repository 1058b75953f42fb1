// A curve's points in the form and order that spreading wants.
#pragma once

#include "runtime/cuda/warp_team.cuh"
#include "search/cuda/launch.cuh"
#include "search/phase.hpp"
#include "search/tile_frame.hpp"

namespace epicycle::periods::gpu {

template <class T>
struct alignas(16) TilePoint {
  PhaseRamp ramp;  ///< From the task's first trial.
  T weight;
  T value;
};

/// Writes each band's points so that a warp's neighbours fall on different banks of shared memory:
/// first one point from every bank, then a second from every bank that has one, and so on. In order
/// of time they would collide three or four deep, and up to 32 deep on a dense curve. Which point
/// goes where within a bank varies from run to run, which integer sums cannot see.
///
/// A detrended curve is written twice over, the second time with its trend in place of its values.
template <class T>
__global__ void arrange_points(const DeviceTask* tasks, int log_cells) {
  constexpr int kBanks = 32;
  __shared__ int total[kBanks];
  __shared__ int placed[kBanks];
  const DeviceTask& task = tasks[blockIdx.x];
  const Curve curve = task.curve;
  const auto ramp_of = [&](int i) {
    return PhaseRamp::from(curve.time[i], task.axis, task.first, task.derivative);
  };
  const auto bank_of = [&](const PhaseRamp& ramp) {
    return static_cast<int>(ramp.step >> (64 - log_cells)) % kBanks;
  };
  for (int band = 0; band < curve.band_count; ++band) {
    const int begin = curve.band_begin(band);
    const int end = curve.bands[band].end;
    __syncthreads();
    if (threadIdx.x < kBanks) total[threadIdx.x] = placed[threadIdx.x] = 0;
    __syncthreads();
    for (int i = begin + threadIdx.x; i < end; i += blockDim.x) {
      atomicAdd(&total[bank_of(ramp_of(i))], 1);
    }
    __syncthreads();
    for (int i = begin + threadIdx.x; i < end; i += blockDim.x) {
      const PhaseRamp ramp = ramp_of(i);
      const int bank = bank_of(ramp);
      const int round = atomicAdd(&placed[bank], 1);
      int place = begin;
      for (int other = 0; other < kBanks; ++other) {
        place += min(total[other], round + (other < bank ? 1 : 0));
      }
      auto* points = static_cast<TilePoint<T>*>(task.points);
      const auto weight = static_cast<T>(curve.weight[i]);
      points[place] = {ramp, weight, static_cast<T>(curve.value[i])};
      if (curve.trend != nullptr)
        points[curve.size + place] = {ramp, weight, static_cast<T>(curve.trend[i])};
    }
  }
}

}  // namespace epicycle::periods::gpu
