// The time of an FFT inside a kernel: each block loads once, transforms a hundred times, and
// stores.
//
//   nvcc -std=c++20 -O3 -arch=native -Iinclude benchmarks/block_fft.cu -o block_fft
//
// To time cuFFTDx beside it, add -I for include/ and external/cutlass/include/ of nvidia-mathdx.
#include "epicycle/block_fft.cuh"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#if __has_include(<cufftdx.hpp>)
#include <cufftdx.hpp>
#endif

namespace {

using epicycle::Complex;
using epicycle::Direction;

constexpr long long kPoints = 1LL << 27;
constexpr int kRepeats = 100;
constexpr int kWaves =
    16;  ///< Times the points, so that the last wave of blocks counts for little.

extern __shared__ __align__(16) unsigned char shared[];

template <class FFT, class T>
__global__ void __launch_bounds__(FFT::kBlockThreads) ours(Complex<T>* data) {
  data += (blockIdx.x * FFT::kTransformsPerBlock + FFT::transform_index()) * FFT::kSize;
  const FFT fft(*reinterpret_cast<typename FFT::TempStorage*>(shared));
  typename FFT::Items items;
  FFT::load(data, items);
#pragma unroll 1
  for (int i = 0; i < kRepeats; ++i) {
    if constexpr (requires { fft.forward(items); }) {
      fft.forward(items);
    } else {
      fft.template transform<Direction::forward>(items);
    }
  }
  FFT::store(items, data);
}

/// Milliseconds for kPoints.
template <class Value>
float timed(void (*kernel)(Value*), void* data, int points_per_block, dim3 threads, int bytes) {
  const auto blocks = static_cast<int>(kPoints * kWaves / kRepeats / points_per_block);
  cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes);
  cudaEvent_t start = nullptr;
  cudaEvent_t stop = nullptr;
  cudaEventCreate(&start);
  cudaEventCreate(&stop);
  float best = 1e9;
  for (int run = 0; run < 4; ++run) {
    cudaEventRecord(start);
    kernel<<<blocks, threads, bytes>>>(static_cast<Value*>(data));
    cudaEventRecord(stop);
    if (cudaGetLastError() != cudaSuccess || cudaEventSynchronize(stop) != cudaSuccess)
      std::abort();
    float taken = 0;
    cudaEventElapsedTime(&taken, start, stop);
    best = std::min(best, taken);
  }
  return best * kPoints / (static_cast<float>(blocks) * points_per_block * kRepeats);
}

template <template <class, int, int, int> class Kind, class T, int N,
          int Items = epicycle::detail::default_items<T>(N)>
float time_ours(void* data) {
  using FFT = Kind<T, N, Items, std::max(1, 128 * Items / N)>;
  return timed(ours<FFT, T>, data, N * FFT::kTransformsPerBlock, FFT::kBlockThreads,
               sizeof(typename FFT::TempStorage));
}

#if __has_include(<cufftdx.hpp>)
template <class FFT>
__global__ void __launch_bounds__(FFT::max_threads_per_block)
    theirs(typename FFT::value_type* data) {
  typename FFT::value_type items[FFT::storage_size];
  data +=
      (blockIdx.x * FFT::ffts_per_block + threadIdx.y) * cufftdx::size_of<FFT>::value + threadIdx.x;
  for (unsigned i = 0; i < FFT::elements_per_thread; ++i) items[i] = data[i * FFT::stride];
#pragma unroll 1
  for (int i = 0; i < kRepeats; ++i) FFT().execute(items, shared);
  for (unsigned i = 0; i < FFT::elements_per_thread; ++i) data[i * FFT::stride] = items[i];
}

template <class FFT>
float time_one(void* data) {
  return timed(theirs<FFT>, data, cufftdx::size_of<FFT>::value * FFT::ffts_per_block,
               FFT::block_dim, FFT::shared_memory_size);
}

/// The better of its own suggestion and our shape.
template <class T, int N>
float time_theirs(void* data) {
  namespace dx = cufftdx;
  constexpr int kItems = epicycle::detail::default_items<T>(N);
  using Base =
      decltype(dx::Block() + dx::Size<N>() + dx::Type<dx::fft_type::c2c>() +
               dx::Direction<dx::fft_direction::forward>() + dx::Precision<T>() + dx::SM<900>());
  using Suggested = decltype(Base() + dx::FFTsPerBlock<Base::suggested_ffts_per_block>());
  using Alike = decltype(Base() + dx::ElementsPerThread<kItems>() +
                         dx::FFTsPerBlock<std::max(1, 128 * kItems / N)>());
  return std::min(time_one<Suggested>(data), time_one<Alike>(data));
}
#endif

template <class T, int N, int Largest>
void report(void* data) {
  std::printf("float%zu %5d: ordered %.3f, unordered %.3f", 8 * sizeof(T), N,
              time_ours<epicycle::BlockFFT, T, N>(data),
              time_ours<epicycle::UnorderedBlockFFT, T, N>(data));
#if __has_include(<cufftdx.hpp>)
  std::printf(", cuFFTDx %.3f", time_theirs<T, N>(data));
#endif
  std::printf("\n");
  if constexpr (N < Largest) report<T, 2 * N, Largest>(data);
}

}  // namespace

int main() {
  constexpr std::size_t kBytes = kPoints * kWaves / kRepeats * sizeof(Complex<double>);
  void* data = nullptr;
  if (cudaMalloc(&data, kBytes) != cudaSuccess) return 1;
  cudaMemset(data, 0, kBytes);
  std::printf("Milliseconds for 2^27 points\n");
  report<float, 32, 16384>(data);
  report<double, 32, 4096>(data);
}
