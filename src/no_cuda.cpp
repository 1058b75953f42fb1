// Stands in for every cuda/ directory in a build without a CUDA compiler.
#include "runtime/gpu_array.hpp"
#include "runtime/gpus.hpp"
#include "search/backend.hpp"

namespace epicycle {

const GpuCensus& gpu_census() {
  static const GpuCensus census{{}, "epicycle was built without CUDA (nvcc was not found)"};
  return census;
}

std::shared_ptr<void> allocate_on_gpu(int /*gpu*/, std::size_t /*bytes*/) {
  throw DeviceError(gpu_census().why_none);
}

template <class T>
std::shared_ptr<void> converted_on_gpu(const GpuColumn& column) {
  return allocate_on_gpu(column.gpu, 0);
}

template std::shared_ptr<void> converted_on_gpu<double>(const GpuColumn&);
template std::shared_ptr<void> converted_on_gpu<std::int32_t>(const GpuColumn&);

std::unique_ptr<periods::Backend> periods::cuda_backend(int /*device*/, const Trials& /*trials*/) {
  throw DeviceError(gpu_census().why_none);
}

}  // namespace epicycle
