// Stands in for every cuda/ directory in a build without a CUDA compiler.
#include "runtime/gpus.hpp"
#include "search/backend.hpp"

namespace epicycle {

const GpuCensus& gpu_census() {
  static const GpuCensus census{{}, "epicycle was built without CUDA (nvcc was not found)"};
  return census;
}

std::unique_ptr<periods::Backend> periods::cuda_backend(int /*device*/, const Trials& /*trials*/) {
  throw DeviceError(gpu_census().why_none);
}

}  // namespace epicycle
