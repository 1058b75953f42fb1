#include "runtime/gpus.hpp"

#include <cuda_runtime.h>
#include <pthread.h>

#include <algorithm>

#include "runtime/require.hpp"

namespace epicycle {
namespace {

GpuCensus take_census() {
  constexpr int kOldestBuilt = std::min({__CUDA_ARCH_LIST__});
  int count = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    return {{}, driver == 0 ? "no NVIDIA driver is installed" : cudaGetErrorString(status)};
  }
  GpuCensus census{{}, "no GPU was found"};
  for (int index = 0; index < count; ++index) {
    cudaDeviceProp gpu{};
    if (cudaGetDeviceProperties(&gpu, index) != cudaSuccess) continue;
    if (100 * gpu.major + 10 * gpu.minor >= kOldestBuilt) {
      census.usable.push_back(
          {index, gpu.name, gpu.major, gpu.minor, static_cast<std::int64_t>(gpu.totalGlobalMem)});
    } else {
      census.why_none = describe(gpu.name, " is sm_", gpu.major, gpu.minor,
                                 ", and this build needs sm_", kOldestBuilt / 10, " or newer");
    }
  }
  if (!census.usable.empty()) census.why_none.clear();
  return census;
}

}  // namespace

const GpuCensus& gpu_census() {
  // A handler, since asking for the process's id would be a system call in every launch.
  static bool in_child = false;
  [[maybe_unused]] static const int handled =
      pthread_atfork(nullptr, nullptr, [] { in_child = true; });
  static const GpuCensus census = take_census();
  static const GpuCensus forked{
      {}, "CUDA cannot be used after a fork; start workers with the 'spawn' method"};
  return !in_child || census.usable.empty() ? census : forked;
}

}  // namespace epicycle
