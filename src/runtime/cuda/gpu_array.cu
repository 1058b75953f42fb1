#include "runtime/gpu_array.hpp"

#include <algorithm>

#include "epicycle/device.hpp"
#include "runtime/cuda/resources.cuh"
#include "runtime/require.hpp"

namespace epicycle {
namespace {

template <class From, class To>
__device__ To read(const GpuColumn& column, std::int64_t i) {
  return static_cast<To>(static_cast<const From*>(column.data)[i * column.stride]);
}

template <class T>
__device__ T read_any(const GpuColumn& column, std::int64_t i) {
  switch (column.element) {
    case Element::float32:
      return read<float, T>(column, i);
    case Element::float64:
      return read<double, T>(column, i);
    case Element::int8:
      return read<std::int8_t, T>(column, i);
    case Element::uint8:
      return read<std::uint8_t, T>(column, i);
    case Element::int16:
      return read<std::int16_t, T>(column, i);
    case Element::int32:
      return read<std::int32_t, T>(column, i);
    default:
      return read<std::int64_t, T>(column, i);
  }
}

template <class T>
__global__ void convert_kernel(GpuColumn column, T* out) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < column.size) out[i] = read_any<T>(column, i);
}

}  // namespace

std::shared_ptr<void> allocate_on_gpu(int gpu, std::size_t bytes) {
  const cuda::DeviceScope scope(Device{Device::Kind::cuda, gpu}.resolved().index);
  void* memory = nullptr;
  cuda::check(cudaMalloc(&memory, std::max<std::size_t>(bytes, 1)),
              describe("allocating ", (bytes >> 20) + 1, " MiB").c_str());
  return {memory, cuda::free_on_device};
}

template <class T>
std::shared_ptr<void> converted_on_gpu(const GpuColumn& column) {
  constexpr int kThreads = 256;
  auto memory = allocate_on_gpu(column.gpu, column.size * sizeof(T));
  const cuda::DeviceScope scope(column.gpu);
  convert_kernel<<<column.size / kThreads + 1, kThreads, 0, cudaStreamLegacy>>>(
      column, static_cast<T*>(memory.get()));
  cuda::check(cudaGetLastError(), "converting an array");
  return memory;
}

template std::shared_ptr<void> converted_on_gpu<double>(const GpuColumn&);
template std::shared_ptr<void> converted_on_gpu<std::int32_t>(const GpuColumn&);

}  // namespace epicycle
