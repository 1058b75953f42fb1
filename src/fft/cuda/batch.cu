// Transforms from memory to memory, each in one pass.
#include "epicycle/block_fft.cuh"
#include "epicycle/fft.hpp"
#include "fft/jobs.hpp"
#include "runtime/cuda/each.cuh"
#include "runtime/require.hpp"

namespace epicycle::fft {
namespace {

/// Memory sets the pace here, so a transform has enough threads to read whole cache lines.
template <class T>
constexpr int items_for(int size) {
  const bool single = sizeof(T) == sizeof(float);
  return size <= 32                                ? 4
         : size <= 128 || (!single && size <= 512) ? 8
         : single && size >= 8192                  ? 32
                                                   : 16;
}

template <class T>
constexpr int transforms_for(int size) {
  constexpr int kThreads = 128;
  return std::max(1, kThreads * items_for<T>(size) / size);
}

/// Threads past the end of the batch transform zeros.
template <class FFT>
__device__ std::int64_t own_transform() {
  return std::int64_t{blockIdx.x} * FFT::kTransformsPerBlock + FFT::transform_index();
}

template <class FFT, class T>
__global__ void __launch_bounds__(FFT::kBlockThreads) complex_kernel(Batch<T> batch) {
  const std::int64_t which = own_transform<FFT>();
  const T sign = batch.direction == Direction::forward ? 1 : -1;  // The inverse, by conjugating.
  typename FFT::Items items = {};
  if (which < batch.count) FFT::load(batch.in + which * FFT::kSize, items);
  for (auto& item : items) item.im *= sign;
  FFT(dynamic_shared<typename FFT::TempStorage>()).template transform<Direction::forward>(items);
  for (auto& item : items) item = {item.re * batch.scale, item.im * (batch.scale * sign)};
  if (which < batch.count) FFT::store(items, batch.out + which * FFT::kSize);
}

template <class FFT, class T>
__global__ void __launch_bounds__(FFT::kBlockThreads) from_real_kernel(Batch<T> batch) {
  const std::int64_t which = own_transform<FFT>();
  typename FFT::Items items = {};
  if (which < batch.count) FFT::load(batch.in + which * FFT::kSize, items);
  FFT(dynamic_shared<typename FFT::TempStorage>()).forward(items);
  if (which >= batch.count) return;
  for (auto& item : items) item = scaled(item, batch.scale);
  Complex<T>* bins = batch.out + which * (FFT::kSize + 1);
  if (FFT::thread_index() == 0) {
    bins[FFT::kSize] = {items[0].im, 0};
    items[0].im = 0;
  }
  FFT::store(items, bins);
}

template <class FFT, class T>
__global__ void __launch_bounds__(FFT::kBlockThreads) to_real_kernel(Batch<T> batch) {
  const std::int64_t which = own_transform<FFT>();
  typename FFT::Items items = {};
  if (which < batch.count) {
    const Complex<T>* bins = batch.in + which * (FFT::kSize + 1);
    FFT::load(bins, items);
    if (FFT::thread_index() == 0) items[0].im = bins[FFT::kSize].re;
  }
  FFT(dynamic_shared<typename FFT::TempStorage>()).inverse(items);
  for (auto& item : items) item = scaled(item, batch.scale);
  if (which < batch.count) FFT::store(items, batch.out + which * FFT::kSize);
}

template <class FFT, class T>
bool launch(Call& call, void (*kernel)(Batch<T>), const Batch<T>& batch) {
  constexpr std::size_t kShared = sizeof(typename FFT::TempStorage);
  if (!allow_shared(kernel, kShared)) return false;
  kernel<<<ceil_div(batch.count, FFT::kTransformsPerBlock), FFT::kBlockThreads, kShared,
           stream_of(call)>>>(batch);
  return true;
}

template <class T, int Size = kSmallestSize>
bool launch_for_size(Call& call, const Batch<T>& batch) {
  if constexpr (Size < kLargestSize) {
    if (batch.size != Size) return launch_for_size<T, 2 * Size>(call, batch);
  }
  if (batch.real) {
    using FFT = RealBlockFFT<T, Size, items_for<T>(Size / 2), transforms_for<T>(Size / 2)>;
    const bool forward = batch.direction == Direction::forward;
    return launch<FFT>(call, forward ? from_real_kernel<FFT, T> : to_real_kernel<FFT, T>, batch);
  }
  if constexpr (Size * sizeof(Complex<T>) < detail::kMostSharedBytes) {
    using FFT = BlockFFT<T, Size, items_for<T>(Size), transforms_for<T>(Size)>;
    return launch<FFT>(call, complex_kernel<FFT, T>, batch);
  }
  return false;
}

}  // namespace

template <class T>
void run_on_gpu(Call& call, const Batch<T>& batch) {
  require(launch_for_size(call, batch), call.caller(), ": a transform of ", batch.size,
          " points in float", 8 * sizeof(T), " does not fit in this GPU's shared memory");
}

template void run_on_gpu(Call&, const Batch<float>&);
template void run_on_gpu(Call&, const Batch<double>&);

}  // namespace epicycle::fft
