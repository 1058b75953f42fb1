#include "fft/grid_fft.hpp"

#include <cufft.h>

#include <algorithm>
#include <list>
#include <mutex>

#include "runtime/cuda/each.cuh"
#include "runtime/cuda/libraries.cuh"
#include "runtime/require.hpp"

namespace epicycle::fft {
namespace {

struct CuFFT {
  static const CuFFT& get() {
    static const CuFFT loaded;
    return loaded;
  }

  void* library = cuda::open_library("cufft", CUFFT_VER_MAJOR);
  decltype(&cufftCreate) create = EPICYCLE_FROM_LIBRARY(library, cufftCreate);
  decltype(&cufftDestroy) destroy = EPICYCLE_FROM_LIBRARY(library, cufftDestroy);
  decltype(&cufftSetAutoAllocation) allocates =
      EPICYCLE_FROM_LIBRARY(library, cufftSetAutoAllocation);
  decltype(&cufftMakePlanMany64) plan = EPICYCLE_FROM_LIBRARY(library, cufftMakePlanMany64);
  decltype(&cufftSetWorkArea) work_in = EPICYCLE_FROM_LIBRARY(library, cufftSetWorkArea);
  decltype(&cufftSetStream) use_stream = EPICYCLE_FROM_LIBRARY(library, cufftSetStream);
  decltype(&cufftExecC2C) run_single = EPICYCLE_FROM_LIBRARY(library, cufftExecC2C);
  decltype(&cufftExecZ2Z) run_double = EPICYCLE_FROM_LIBRARY(library, cufftExecZ2Z);
};

void check(cufftResult status) {
  if (status == CUFFT_SUCCESS) return;
  if (status == CUFFT_ALLOC_FAILED) throw DeviceError("cuFFT ran out of GPU memory");
  // Its other codes name no cause, and it may have had no room to load its kernels.
  throw DeviceError(describe("cuFFT failed with code ", status, ", with ",
                             cuda::capacity().free >> 20, " MiB of GPU memory free"));
}

struct Shape {
  int gpu;
  std::vector<long long> sizes;
  std::int64_t count;
  cufftType type;

  bool operator==(const Shape&) const = default;
};

/// It owns no work area, so keeping it costs little.
class Handle {
 public:
  explicit Handle(Shape of) : shape(std::move(of)) {
    const CuFFT& cufft = CuFFT::get();
    check(cufft.create(&handle));
    cufft.allocates(handle, 0);
    const cufftResult status =
        cufft.plan(handle, static_cast<int>(shape.sizes.size()), shape.sizes.data(), nullptr, 1, 0,
                   nullptr, 1, 0, shape.type, shape.count, &work_bytes);
    if (status != CUFFT_SUCCESS) cufft.destroy(handle);
    check(status);
  }

  ~Handle() { CuFFT::get().destroy(handle); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  Shape shape;
  cufftHandle handle = 0;
  std::size_t work_bytes = 0;
};

/// Planning takes milliseconds, which is longer than most transforms.
class RecentHandles {
 public:
  /// A list of one, which is this thread's until it is given back.
  std::list<Handle> take(Shape shape) {
    std::list<Handle> taken;
    {
      const std::scoped_lock lock(mutex_);
      const auto found = std::ranges::find(idle_, shape, &Handle::shape);
      if (found != idle_.end()) taken.splice(taken.end(), idle_, found);
    }
    if (taken.empty()) taken.emplace_back(std::move(shape));
    return taken;
  }

  void give_back(std::list<Handle>& taken) {
    constexpr std::size_t kKept = 32;
    const std::scoped_lock lock(mutex_);
    idle_.splice(idle_.begin(), taken);
    if (idle_.size() > kKept) idle_.pop_back();
  }

 private:
  std::mutex mutex_;
  std::list<Handle> idle_;
};

// Never destroyed, since cuFFT may be unloaded first.
RecentHandles& recent_handles() {
  static auto& handles = *new RecentHandles;
  return handles;
}

}  // namespace

template <class T>
void transform_grids_on_gpu(Call& call, Complex<T>* grids, std::span<const int> shape,
                            std::int64_t count, Direction direction) {
  constexpr bool kSingle = sizeof(T) == sizeof(float);
  const CuFFT& cufft = CuFFT::get();
  auto taken = recent_handles().take(
      {call.gpu(), {shape.begin(), shape.end()}, count, kSingle ? CUFFT_C2C : CUFFT_Z2Z});
  const Handle& plan = taken.front();
  const auto work = call.allocate<std::byte>(static_cast<std::int64_t>(plan.work_bytes));
  check(cufft.work_in(plan.handle, work.get()));
  check(cufft.use_stream(plan.handle, stream_of(call)));
  auto* data =
      reinterpret_cast<std::conditional_t<kSingle, cufftComplex, cufftDoubleComplex>*>(grids);
  if constexpr (kSingle) {
    check(cufft.run_single(plan.handle, data, data, static_cast<int>(direction)));
  } else {
    check(cufft.run_double(plan.handle, data, data, static_cast<int>(direction)));
  }
  recent_handles().give_back(taken);
}

template void transform_grids_on_gpu(Call&, Complex<float>*, std::span<const int>, std::int64_t,
                                     Direction);
template void transform_grids_on_gpu(Call&, Complex<double>*, std::span<const int>, std::int64_t,
                                     Direction);

}  // namespace epicycle::fft
