#include "epicycle/block_fft.cuh"

#include <gtest/gtest.h>

#include "epicycle/device.hpp"
#include "runtime/cuda/resources.cuh"
#include "support.hpp"

namespace epicycle::testing {
namespace {

template <class T, int N, int Items, Direction Sign>
__global__ void transform(Complex<T>* data) {
  using FFT = BlockFFT<T, N, Items>;
  __shared__ typename FFT::TempStorage storage;
  Complex<T> items[Items];
  for (int i = 0; i < Items; ++i) items[i] = data[threadIdx.x + i * FFT::kThreads];
  FFT(storage).template transform<Sign>(items);
  for (int i = 0; i < Items; ++i) data[threadIdx.x + i * FFT::kThreads] = items[i];
}

template <class T, int N, int Items, Direction Sign>
void check() {
  const auto noise = uniform(2 * N, -1, 1, N);
  std::vector<Complex<T>> input(N);
  for (int i = 0; i < N; ++i)
    input[i] = {static_cast<T>(noise[2 * i]), static_cast<T>(noise[2 * i + 1])};
  const cuda::Stream stream;
  cuda::Mirror memory;
  Complex<T>* data = memory.reserve<Complex<T>>(N);
  std::copy(input.begin(), input.end(), data);
  memory.upload(N * sizeof *data, stream);
  transform<T, N, Items, Sign><<<1, N / Items, 0, stream>>>(memory.on_device(data));
  memory.download(N * sizeof *data, stream);
  stream.finish();
  for (int mode = 0; mode < N; mode += 1 + N / 300 * 2) {
    const Exact expected = direct_dft(input, mode, static_cast<int>(Sign));
    ASSERT_LT(std::abs(Exact(data[mode].re, data[mode].im) - expected),
              24 * std::numeric_limits<T>::epsilon() * std::sqrt(N))
        << N << " points, " << Items << " each, mode " << mode;
  }
}

TEST(BlockFFT, MatchesTheDirectSum) {
  if (system_info().gpus.empty()) GTEST_SKIP() << "no GPU";
  check<float, 16, 16, Direction::forward>();
  check<float, 32, 16, Direction::forward>();
  check<float, 128, 4, Direction::inverse>();
  check<float, 1024, 16, Direction::forward>();
  check<float, 4096, 16, Direction::inverse>();
  check<double, 64, 2, Direction::forward>();
  check<double, 512, 8, Direction::forward>();
  check<double, 2048, 8, Direction::inverse>();
}

}  // namespace
}  // namespace epicycle::testing
