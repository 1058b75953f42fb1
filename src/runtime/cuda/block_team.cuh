#pragma once

#include "runtime/cuda/warp_team.cuh"

namespace epicycle::cuda {

/// A team (runtime/team.hpp) of all a one-dimensional block's warps, which are a power of two.
struct BlockTeam {
  static __device__ int rank() { return static_cast<int>(threadIdx.x); }
  static __device__ int size() { return static_cast<int>(blockDim.x); }
  static __device__ void sync() { __syncthreads(); }

  template <class T, class Combine>
  static __device__ __forceinline__ T reduce(T value, Combine combine) {
    __shared__ T by_warp[kWarp];
    value = WarpTeam().reduce(value, combine);
    sync();
    if (rank() % kWarp == 0) by_warp[rank() / kWarp] = value;
    sync();
    const WarpTeam warps(size() / kWarp);
    return warps.reduce(by_warp[warps.rank()], combine);
  }
};

}  // namespace epicycle::cuda
