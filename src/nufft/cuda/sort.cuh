#pragma once

#include "nufft/cuda/pencil.cuh"
#include "nufft/stages.hpp"

namespace epicycle::nufft::gpu {

/// The transforms of a ragged batch whose keys are counted together. Keys start again after them.
std::int64_t transforms_per_sort(const Keys& keys);

/// Reaching values at random is several times slower in memory than in the L2 cache, and wastes
/// most of each sector. So with many points, each stretch of them is first ordered roughly, in
/// shared memory. Points that are near on the grid then come in runs, and a sweep uses a run all at
/// once.
struct Stretch {
  static constexpr int kThreads = 256;
  static constexpr int kPoints = 8 * kThreads;
};

template <class T, int D>
struct SortedPoints {
  Memory<KeyedPoint<T, D>> points;  ///< At their homes.
  Memory<std::uint16_t> homes;      ///< Of each given point in its stretch; null if none has moved.
  Memory<std::uint32_t> order;      ///< Of the homes, by key.

  Census sort(Call& call, const Keys& keys, const Coordinates& given, const Partition& sets);
};

/// Returns what the kernels that queue(census on the GPU) launches have found.
template <class Queue>
Census take_census(Call& call, Queue queue) {
  Census census;
  const auto found = call.allocate<Census>(1);
  call.zero(found.get(), 1);
  queue(found.get());
  call.copy(&census, found.get(), sizeof census, true);
  return census;
}

/// Values to their points' homes, or back. blockIdx.y counts transforms.
template <class T, bool Home>
__global__ void __launch_bounds__(Stretch::kThreads)
    move_values_kernel(const std::uint16_t* homes, std::int64_t count, const Complex<T>* from,
                       Complex<T>* to) {
  __shared__ Complex<T> values[Stretch::kPoints];
  const std::int64_t first = std::int64_t{blockIdx.x} * Stretch::kPoints;
  const std::int64_t start = blockIdx.y * count + first;
  const auto for_each = [&](auto step) {
#pragma unroll
    for (int k = 0; k < Stretch::kPoints; k += Stretch::kThreads) {
      const int i = k + static_cast<int>(threadIdx.x);
      if (first + i < count) step(i);
    }
  };
  for_each([&](int i) { values[Home ? homes[first + i] : i] = from[start + i]; });
  __syncthreads();
  for_each([&](int i) { to[start + i] = values[Home ? i : homes[first + i]]; });
}

}  // namespace epicycle::nufft::gpu
