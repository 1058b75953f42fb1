// Makes signals, transforms them and keeps each one's loudest bin, all without leaving the chip.
//   nvcc -std=c++20 -arch=native -I PREFIX/include loudest_tone.cu
#include <cstdio>
#include <epicycle/block_fft.cuh>

#ifndef SAMPLES
#define SAMPLES 1024
#endif

using FFT = epicycle::BlockFFT<float, SAMPLES, 16, 2>;  // 16 points a thread, 2 signals a block.
constexpr int kSignals = 8;

__device__ unsigned long long loudest[kSignals];  // The power's bits, and then the bin.

__global__ void __launch_bounds__(FFT::kBlockThreads) find_tones() {
  __shared__ FFT::TempStorage storage;
  const unsigned signal = blockIdx.x * FFT::kTransformsPerBlock + FFT::transform_index();

  FFT::Items items;
  for (int i = 0; i < FFT::kItemsPerThread; ++i) {
    const float half_turns = 2.0F * (100 + signal) * FFT::element_of(i) / FFT::kSize;
    sincospif(half_turns, &items[i].im, &items[i].re);
  }

  FFT(storage).transform<epicycle::Direction::forward>(items);

  unsigned long long best = 0;
  for (int i = 0; i < FFT::kItemsPerThread; ++i) {
    const unsigned long long power =
        __float_as_uint(items[i].re * items[i].re + items[i].im * items[i].im);
    best = max(best, power << 32 | FFT::element_of(i));
  }
  atomicMax(&loudest[signal], best);
}

int main() {
  unsigned long long found[kSignals];
  find_tones<<<kSignals / FFT::kTransformsPerBlock, FFT::kBlockThreads>>>();
  if (const cudaError_t status = cudaMemcpyFromSymbol(found, loudest, sizeof found);
      status != cudaSuccess) {
    std::printf("no GPU to run on: %s\n", cudaGetErrorString(status));
    return 0;
  }
  for (int signal = 0; signal < kSignals; ++signal) {
    std::printf("signal %d is loudest in bin %u\n", signal, static_cast<unsigned>(found[signal]));
  }
}
