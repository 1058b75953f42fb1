#pragma once

#include "runtime/cuda/warp_team.cuh"
#include "search/cuda/launch.cuh"

namespace epicycle::periods::gpu {

using cuda::Housing;
using cuda::kWarp;
using cuda::WarpTeam;

/// The whole block copies an object, once it has finished with what was there.
template <class T>
__device__ void copy_together(T& target, const T& source) {
  __syncthreads();
  for (unsigned i = threadIdx.x; i < sizeof(T) / sizeof(int); i += blockDim.x) {
    reinterpret_cast<int*>(&target)[i] = reinterpret_cast<const int*>(&source)[i];
  }
  __syncthreads();
}

/// A copy in shared memory, until the next call.
__device__ inline DeviceTask& shared_task(const DeviceTask* source) {
  __shared__ DeviceTask task;
  copy_together(task, *source);
  return task;
}

/// Calls body(task, item) for each of this block's items that is a part of a scan.
template <class Body>
__device__ __forceinline__ void for_each_part(const Items& items, Body body) {
  for (int item = blockIdx.x; item < items.size(); item += gridDim.x) {
    const DeviceTask& task = shared_task(items.task(item));
    if (task.scan.members > 0 && items.part(item) < task.parts()) body(task, item);
  }
}

}  // namespace epicycle::periods::gpu
