#pragma once

#include "runtime/cuda/resources.cuh"
#include "runtime/each.hpp"

namespace epicycle {

inline cudaStream_t stream_of(const Call& call) { return static_cast<cudaStream_t>(call.stream()); }

template <class Body>
__global__ void each_kernel(std::int64_t count, const __grid_constant__ Body body) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) body(i);
}

template <class Body>
void each_on_gpu(Call& call, std::int64_t count, const Body& body) {
  constexpr int kThreads = 256;
  if (count > 0)
    each_kernel<<<ceil_div(count, kThreads), kThreads, 0, stream_of(call)>>>(count, body);
}

/// Calls a CUB algorithm twice, as it asks: for the size of its storage, and then with that.
template <class Algorithm>
void with_cub_storage(Call& call, Algorithm algorithm) {
  std::size_t bytes = 0;
  cuda::check(algorithm(nullptr, bytes), "sorting");
  const auto storage = call.allocate<std::byte>(static_cast<std::int64_t>(bytes));
  cuda::check(algorithm(storage.get(), bytes), "sorting");
}

/// Whether this GPU has that much shared memory for a block. If so, the kernel may now take it.
template <class Kernel>
bool allow_shared(Kernel* kernel, std::size_t bytes) {
  constexpr std::size_t kWithoutAsking = 48 << 10;
  if (bytes <= kWithoutAsking) return true;
  const auto size = static_cast<int>(bytes);
  if (size > cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)) return false;
  cuda::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, size),
              "reserving shared memory");
  return true;
}

/// Calls step(std::bool_constant<condition>), so that the usual case can be compiled without
/// checks.
template <class Step>
__device__ __forceinline__ void specialised(bool condition, Step step) {
  condition ? step(std::true_type{}) : step(std::false_type{});
}

/// A block's dynamic shared memory.
template <class Storage>
__device__ __forceinline__ Storage& dynamic_shared() {
  extern __shared__ __align__(16) unsigned char bytes[];
  return *reinterpret_cast<Storage*>(bytes);
}

}  // namespace epicycle
