#pragma once

#include "runtime/cuda/warp_team.cuh"
#include "search/statistics/statistic.hpp"

namespace epicycle::periods::gpu {

/// Sums over a band's points, shared among a team.
struct PointSums {
  using Value = double;

  cuda::WarpTeam team;

  /// Enough threads to keep a long curve quick, and few enough that adding up their sums is not
  /// most of the work for a short one.
  static __device__ cuda::WarpTeam team_for(const Curve& curve) {
    constexpr int kPointsEach = 24;
    int size = 1;
    while (size < cuda::kWarp && size * kPointsEach < curve.size) size *= 2;
    return cuda::WarpTeam(size);
  }

  /// add(time, weight, value, sums) adds one point.
  template <int N, class Add>
  __device__ __forceinline__ void sum(const Curve& curve, int band, double (&total)[N],
                                      Add add) const {
    for (double& sum : total) sum = 0;
    const int end = curve.bands[band].end;
#pragma unroll 2
    for (int i = curve.band_begin(band) + team.rank(); i < end; i += team.size()) {
      add(curve.time[i], curve.weight[i], curve.value[i], total);
    }
#pragma unroll
    for (double& sum : total) sum = team_sum(team, sum);
  }
};

__device__ __noinline__ inline Exact score_at(cuda::WarpTeam team, const Task& task,
                                              double frequency) {
  return exact_score(PointSums{team}, task, frequency);
}

}  // namespace epicycle::periods::gpu
