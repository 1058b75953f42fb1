#include <map>
#include <mutex>

#include "runtime/call.hpp"
#include "runtime/cuda/resources.cuh"
#include "runtime/require.hpp"

namespace epicycle {
namespace {

/// The share of a GPU's memory that stays in our pool between calls, for the next to reuse.
constexpr int kKeptShare = 32;

/// Our own, so that its threshold does not change what other libraries keep.
cudaMemPool_t pool_of(int gpu) {
  static auto& pools = *new std::map<int, cudaMemPool_t>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  if (const auto known = pools.find(gpu); known != pools.end()) return known->second;
  cudaMemPool_t pool = nullptr;
  if (cuda::attribute(cudaDevAttrMemoryPoolsSupported) != 0) {
    cudaMemPoolProps properties{};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = gpu;
    cuda::check(cudaMemPoolCreate(&pool, &properties), "starting");
    std::uint64_t kept = cuda::capacity().total / kKeptShare;
    cuda::check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept), "starting");
  }
  return pools[gpu] = pool;
}

/// Bytes of pinned memory, which every GPU can write to. Pinning is slow, so they are never freed.
class Flags {
 public:
  std::shared_ptr<bool> take() {
    constexpr int kAtOnce = 256;
    const std::scoped_lock lock(mutex_);
    if (free_.empty()) {
      bool* more = nullptr;
      cuda::check(cudaHostAlloc(&more, kAtOnce, cudaHostAllocPortable | cudaHostAllocMapped),
                  "starting");
      for (int i = 0; i < kAtOnce; ++i) free_.push_back(more + i);
    }
    bool* flag = free_.back();
    free_.pop_back();
    *flag = false;
    return {flag, [this](bool* used) {
              const std::scoped_lock returning(mutex_);
              free_.push_back(used);
            }};
  }

 private:
  std::mutex mutex_;
  std::vector<bool*> free_;
};

class CudaCall final : public GpuCall {
 public:
  CudaCall(int gpu, cudaStream_t stream) : scope_(gpu), gpu_(gpu), stream_(stream) {}

  ~CudaCall() override {
    if (std::uncaught_exceptions() > 0) cudaStreamSynchronize(stream_);  // Kernels may be running.
    *running_ = false;
  }

  CudaCall(const CudaCall&) = delete;
  CudaCall& operator=(const CudaCall&) = delete;

  std::shared_ptr<void> allocate(std::size_t bytes) override {
    void* memory = nullptr;
    cudaMemPool_t pool = pool_of(gpu_);
    bytes = std::max<std::size_t>(bytes, 1);
    const cudaError_t status = pool == nullptr
                                   ? cudaMalloc(&memory, bytes)
                                   : cudaMallocFromPoolAsync(&memory, bytes, pool, stream_);
    if (status != cudaSuccess)
      cuda::check(status, describe("allocating ", (bytes >> 20) + 1, " MiB").c_str());
    if (pool == nullptr) return {memory, cuda::free_on_device};
    return {memory, [gpu = gpu_, stream = stream_, running = running_](void* block) noexcept {
              if (*running) {
                cudaFreeAsync(block, stream);
                return;
              }
              // Every call has waited for its work, and the caller's stream may be gone.
              try {
                const cuda::DeviceScope scope(gpu);
                cudaFreeAsync(block, cudaStreamLegacy);
              } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): at exit, or forked.
              }
            }};
  }

  void copy(void* target, const void* source, std::size_t bytes) override {
    cuda::check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_), "copying");
  }

  void zero(void* target, std::size_t bytes) override {
    cuda::check(cudaMemsetAsync(target, 0, bytes, stream_), "clearing memory");
  }

  void wait() override {
    cuda::check(cudaGetLastError(), "launching a kernel");
    cuda::check(cudaStreamSynchronize(stream_), "running a kernel");
  }

  std::shared_ptr<bool> flag() override {
    static auto& flags = *new Flags;
    return flags.take();
  }

 private:
  cuda::DeviceScope scope_;
  int gpu_;
  cudaStream_t stream_;
  std::shared_ptr<bool> running_ = std::make_shared<bool>(true);
};

}  // namespace

std::unique_ptr<GpuCall> GpuCall::start(int gpu, void* stream) {
  return std::make_unique<CudaCall>(gpu, static_cast<cudaStream_t>(stream));
}

}  // namespace epicycle
