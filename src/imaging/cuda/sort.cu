#include <bit>
#include <cub/device/device_radix_sort.cuh>

#include "imaging/windows.hpp"
#include "runtime/cuda/each.cuh"

namespace epicycle::imaging {
namespace {

/// Up to here, comparing every pair of keys takes less time than launching a radix sort's passes.
constexpr int kFewAnchors = 12'000;
constexpr int kThreads = 256;
constexpr int kAnchorsPerWarp = 4;

/// Without `order`, each key ends in its index, so that none are equal.
template <class T>
struct MakeKeys {
  Positions positions;
  std::uint64_t* keys;
  unsigned* order;

  __device__ void operator()(std::int64_t i) const {
    const std::uint64_t key = Bands{positions.frame}.key(positions.anchor<T>(i));
    keys[i] = order == nullptr ? key * kFewAnchors + i : key;
    if (order != nullptr) order[i] = i;
  }
};

template <class T>
struct InOrder {
  Positions positions;
  const unsigned* order;
  Anchor<T>* sorted;

  __device__ void operator()(std::int64_t i) const { sorted[i] = positions.anchor<T>(order[i]); }
};

/// Each anchor goes after as many as come before it.
template <class T>
__global__ void __launch_bounds__(kThreads)
    rank_kernel(Positions positions, const std::uint64_t* keys, int count, Anchor<T>* sorted) {
  const int lane = static_cast<int>(threadIdx.x % 32);
  const int first = static_cast<int>((blockIdx.x * kThreads + threadIdx.x) / 32) * kAnchorsPerWarp;
  std::uint64_t own[kAnchorsPerWarp];
  int before[kAnchorsPerWarp] = {};
#pragma unroll
  for (int k = 0; k < kAnchorsPerWarp; ++k) own[k] = keys[min(first + k, count - 1)];
#pragma unroll 16
  for (int other = lane; other < count; other += 32) {
#pragma unroll
    for (int k = 0; k < kAnchorsPerWarp; ++k) before[k] += keys[other] < own[k] ? 1 : 0;
  }
  int place = 0;
#pragma unroll
  for (int k = 0; k < kAnchorsPerWarp; ++k) {
    for (int mask = 16; mask > 0; mask /= 2) before[k] += __shfl_xor_sync(~0U, before[k], mask);
    if (lane == k) place = before[k];
  }
  if (lane < kAnchorsPerWarp && first + lane < count)
    sorted[place] = positions.anchor<T>(first + lane);
}

}  // namespace

template <class T>
void sort_on_gpu(Call& call, const Positions& positions, Anchor<T>* sorted) {
  const auto count = static_cast<int>(positions.frame.positions());
  if (count == 0) return;
  const auto keys = call.allocate<std::uint64_t>(std::int64_t{2} * count);
  const auto order =
      count <= kFewAnchors ? nullptr : call.allocate<unsigned>(std::int64_t{2} * count);
  each_on_gpu(call, count, MakeKeys<T>{positions, keys.get(), order.get()});
  if (!order) {
    rank_kernel<<<ceil_div(count, kThreads / 32 * kAnchorsPerWarp), kThreads, 0, stream_of(call)>>>(
        positions, keys.get(), count, sorted);
    return;
  }
  const auto bits =
      static_cast<int>(std::bit_width(Bands{positions.frame}.key(positions.frame.images, 0, 0)));
  with_cub_storage(call, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(storage, bytes, keys.get(), keys.get() + count,
                                           order.get(), order.get() + count, count, 0, bits,
                                           stream_of(call));
  });
  each_on_gpu(call, count, InOrder<T>{positions, order.get() + count, sorted});
}

template void sort_on_gpu(Call&, const Positions&, Anchor<float>*);
template void sort_on_gpu(Call&, const Positions&, Anchor<double>*);

}  // namespace epicycle::imaging
