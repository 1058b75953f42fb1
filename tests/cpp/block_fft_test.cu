#include "epicycle/block_fft.cuh"

#include <gtest/gtest.h>

#include "runtime/cuda/each.cuh"
#include "support.hpp"

namespace epicycle::testing {
namespace {

template <Direction Sign, class FFT>
__device__ void apply(const FFT& fft, typename FFT::Items& items) {
  if constexpr (requires { fft.forward(items); }) {
    Sign == Direction::forward ? fft.forward(items) : fft.inverse(items);
  } else {
    fft.template transform<Sign>(items);
  }
}

/// The spectra from registers, and then back again in the memory that the exchanges use.
template <class FFT, class T>
__global__ void __launch_bounds__(FFT::kBlockThreads)
    round_trip(Complex<T>* data, Complex<T>* spectra) {
  auto& storage = dynamic_shared<typename FFT::TempStorage>();
  auto* shared = reinterpret_cast<Complex<T>*>(&storage);
  const unsigned first = FFT::transform_index() * FFT::kSize;
  const FFT fft(storage);
  typename FFT::Items items;
  FFT::load(data + first, items);
  apply<Direction::forward>(fft, items);
  FFT::store(items, spectra + first);
  __syncthreads();
  FFT::store(items, shared + first);
  fft.template transform_shared<Direction::inverse>(shared);
  FFT::load(shared + first, items);
  FFT::store(items, data + first);
}

/// expected(one transform's input, an element of its output) is what that should hold.
template <class FFT, class T, class Expected>
void check(int gain, Expected expected) {
  constexpr int kSize = FFT::kSize;
  constexpr int kCount = kSize * FFT::kTransformsPerBlock;
  const auto noise = uniform(2 * kCount, -1, 1, kSize);
  std::vector<Complex<T>> input(kCount);
  for (int i = 0; i < kCount; ++i)
    input[i] = {static_cast<T>(noise[2 * i]), static_cast<T>(noise[2 * i + 1])};
  auto back = input;
  auto spectra = input;
  Call call("test", 0, {}, 0);
  if (!allow_shared(round_trip<FFT, T>, sizeof(typename FFT::TempStorage))) return;
  round_trip<FFT, T><<<1, FFT::kBlockThreads, sizeof(typename FFT::TempStorage)>>>(
      call.out(View<Complex<T>>(back), true), call.out(View<Complex<T>>(spectra)));
  call.finish();

  const double tolerance = 32 * std::numeric_limits<T>::epsilon();
  const auto exact = [](Complex<T> z) { return Exact(z.re, z.im); };
  for (int i = 0; i < kCount; i += 1 + kCount / 100 * 2) {
    const std::vector own(&input[i / kSize * kSize], &input[i / kSize * kSize] + kSize);
    ASSERT_LT(std::abs(exact(spectra[i]) - expected(own, i % kSize)), tolerance * std::sqrt(gain))
        << kSize << " points, " << FFT::kItemsPerThread << " each, element " << i;
    ASSERT_LT(std::abs(exact(back[i]) / Exact(gain) - exact(input[i])), tolerance)
        << kSize << " points, " << FFT::kItemsPerThread << " each, element " << i;
  }
}

template <class T, int N, int Items = detail::default_items<T>(N), int Transforms = 1>
void check_all_three() {
  using Input = std::vector<Complex<T>>;
  check<BlockFFT<T, N, Items, Transforms>, T>(
      N, [](const Input& x, int k) { return direct_dft(x, k, -1); });

  using Unordered = UnorderedBlockFFT<T, N, Items, Transforms>;
  check<Unordered, T>(N, [](const Input& x, int place) {
    return direct_dft(x, Unordered::frequency_of(place % (N / Items), place / (N / Items)), -1);
  });

  check<RealBlockFFT<T, 2 * N, Items, Transforms>, T>(2 * N, [](const Input& pairs, int k) {
    Input x;
    for (const auto& pair : pairs) x.insert(x.end(), {{pair.re, 0}, {pair.im, 0}});
    return k > 0 ? direct_dft(x, k, -1)
                 : Exact(direct_dft(x, 0, -1).real(), direct_dft(x, N, -1).real());
  });
}

TEST(BlockFFT, MatchesTheDirectSumAndInvertsItself) {
  if (system_info().gpus.empty()) GTEST_SKIP() << "no GPU";
  check_all_three<float, 32, 32, 64>();
  check_all_three<float, 32, 16, 3>();
  check_all_three<float, 128, 4, 2>();
  check_all_three<float, 512>();
  check_all_three<float, 1024, 16, 3>();
  check_all_three<float, 4096>();
  check_all_three<float, 16384>();
  check_all_three<double, 64, 2, 5>();
  check_all_three<double, 256, 16, 4>();
  check_all_three<double, 2048, 8>();
}

}  // namespace
}  // namespace epicycle::testing
