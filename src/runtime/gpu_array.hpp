// Just enough of an array on a GPU for the Python package to return results and widen inputs.
#pragma once

#include <cstdint>
#include <memory>

namespace epicycle {

/// Freeing it waits for the GPU, so work that others have queued on it finishes first.
std::shared_ptr<void> allocate_on_gpu(int gpu, std::size_t bytes);

enum class Element : std::uint8_t { float32, float64, int8, uint8, int16, int32, int64 };

/// A one-dimensional array on a GPU.
struct GpuColumn {
  int gpu;
  const void* data;
  Element element;
  std::int64_t size;
  std::int64_t stride;  ///< In elements.
};

/// A packed copy as double or std::int32_t, made after the legacy default stream's earlier work.
template <class T>
std::shared_ptr<void> converted_on_gpu(const GpuColumn& column);

}  // namespace epicycle
