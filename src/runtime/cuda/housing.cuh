#pragma once

#include <algorithm>

#include "runtime/cuda/resources.cuh"

namespace epicycle::cuda {

/// Working memory for each block of a launch: shared memory or, if it needs too much, a piece of a
/// buffer. Then the blocks are few, so a kernel takes its items in a loop that strides by the grid.
struct Housing {
  static constexpr std::size_t kMostSharedBytes = 42 << 10;

  std::byte* overflow = nullptr;
  std::size_t bytes;  ///< For each block.
  int blocks;         ///< Along x. There are `rows` of them along y.

  Housing(std::size_t bytes_each, int items, Buffer& buffer,
          std::size_t most_shared = kMostSharedBytes, int rows = 1)
      : bytes(bytes_each), blocks(items) {
    if (bytes <= most_shared) return;
    constexpr std::size_t kMostOverflowBytes = std::size_t{256} << 20;
    blocks =
        static_cast<int>(std::clamp<std::size_t>(kMostOverflowBytes / (bytes * rows), 1, items));
    overflow = buffer.reserve(bytes * rows * blocks);
  }

  [[nodiscard]] bool shared() const { return overflow == nullptr; }
  [[nodiscard]] std::size_t shared_bytes() const { return shared() ? bytes : 0; }

  /// For hot loops: the compiler must see which memory it is, to use the instructions for it.
  template <bool Shared>
  __device__ std::byte* memory() const {
    extern __shared__ uint4 dynamic[];
    return Shared ? reinterpret_cast<std::byte*>(dynamic)
                  : overflow + (blockIdx.y * gridDim.x + blockIdx.x) * bytes;
  }

  __device__ std::byte* memory() const {
    return overflow == nullptr ? memory<true>() : memory<false>();
  }
};

}  // namespace epicycle::cuda
