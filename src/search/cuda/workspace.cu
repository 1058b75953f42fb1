#include "search/cuda/workspace.cuh"

#include <algorithm>
#include <mutex>
#include <vector>

#include "search/cuda/launch.cuh"

namespace epicycle::periods::gpu {
namespace {

struct Shelf {
  std::mutex mutex;
  std::vector<Workspace*> idle;
};

/// Never destroyed: at exit the CUDA runtime may already be gone.
Shelf& shelf() {
  static auto* const instance = new Shelf;
  return *instance;
}

template <class T>
void upload_deconvolution(cuda::Buffer& buffer, const cuda::Stream& stream) {
  const std::vector<T> factors = tiled_deconvolution<T>();
  const std::size_t bytes = factors.size() * sizeof(T);
  stream.copy(buffer.reserve(bytes), factors.data(), bytes);
  stream.finish();
}

std::unique_ptr<Workspace> create(int device) {
  // Enough for hundreds of tasks a launch, and a small share of whatever other programs have left.
  constexpr std::size_t kLargestBudget = std::size_t{128} << 20;
  constexpr std::size_t kShareOfFree = 16;
  auto workspace = std::make_unique<Workspace>();
  workspace->device = device;
  workspace->budget = std::min(kLargestBudget, cuda::capacity().free / kShareOfFree);
  workspace->most_winding_points = most_winding_points();
  upload_deconvolution<float>(workspace->deconvolution32, workspace->stream);
  upload_deconvolution<double>(workspace->deconvolution64, workspace->stream);
  return workspace;
}

}  // namespace

Workspace::Lease Workspace::lease(int device) {
  {
    const std::scoped_lock lock(shelf().mutex);
    auto& idle = shelf().idle;
    // The last one returned is the likeliest to be large enough already.
    const auto found = std::find_if(idle.rbegin(), idle.rend(),
                                    [&](const Workspace* kept) { return kept->device == device; });
    if (found != idle.rend()) {
      Lease lease(*found);
      idle.erase(std::next(found).base());
      return lease;
    }
  }
  return Lease(create(device).release());
}

void Workspace::Return::operator()(Workspace* workspace) const {
  cudaStreamSynchronize(workspace->stream);  // An exception can leave work in flight.
  const std::scoped_lock lock(shelf().mutex);
  shelf().idle.push_back(workspace);
}

}  // namespace epicycle::periods::gpu
