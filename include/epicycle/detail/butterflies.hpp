// Small DFTs held in registers. The block FFT and the lane FFT are both built from these.
#pragma once

#include "epicycle/detail/complex.hpp"

namespace epicycle {

/// The sign of the exponent. Neither direction is normalised.
enum class Direction : signed char { forward = -1, inverse = +1 };

namespace detail {

inline constexpr int kLargestRadix = 16;

/// cos(2π k / 16)
EPICYCLE_INLINE constexpr double cos_sixteenth(int k) {
  constexpr double kFirstQuadrant[] = {1.0, 0.92387953251128675613, 0.70710678118654752440,
                                       0.38268343236508977173, 0.0};
  const int folded = k % 16 > 8 ? 16 - k % 16 : k % 16;
  return folded > 4 ? -kFirstQuadrant[8 - folded] : kFirstQuadrant[folded];
}

/// z · exp(±2πi K/N), without the multiplications that a quarter or an eighth of a turn spares.
template <int K, int N, Direction Sign, class V>
EPICYCLE_INLINE Complex<V> rotate(const Complex<V>& z) {
  constexpr int kStep = (16 + static_cast<int>(Sign) * (K * 16 / N % 16)) % 16;
  constexpr auto kCos = static_cast<Scalar<V>>(cos_sixteenth(kStep));
  constexpr auto kSin = static_cast<Scalar<V>>(cos_sixteenth(kStep + 12));
  if constexpr (kStep == 0) {
    return z;
  } else if constexpr (kStep == 4) {
    return {-z.im, z.re};
  } else if constexpr (kStep == 12) {
    return {z.im, -z.re};
  } else if constexpr (kStep % 8 == 2) {
    return {(z.re - z.im) * kCos, (z.re + z.im) * kCos};
  } else if constexpr (kStep % 8 == 6) {
    return {(z.re + z.im) * kCos, (z.im - z.re) * kCos};
  } else {
    return z * Complex<Scalar<V>>{kCos, kSin};
  }
}

template <Direction Sign, class V>
EPICYCLE_INLINE void dft4(Complex<V>& a, Complex<V>& b, Complex<V>& c, Complex<V>& d) {
  const Complex<V> even_sum = a + c;
  const Complex<V> even_difference = a - c;
  const Complex<V> odd_sum = b + d;
  const Complex<V> odd_difference = rotate<1, 4, Sign>(b - d);
  a = even_sum + odd_sum;
  b = even_difference + odd_difference;
  c = even_sum - odd_sum;
  d = even_difference - odd_difference;
}

template <Direction Sign, int N, class V>
EPICYCLE_INLINE void dft(Complex<V> (&v)[N]);

/// Outputs K, K + 4, ... of an N-point DFT whose radix-4 pass is done.
template <int K, Direction Sign, int N, class V, int... I>
EPICYCLE_INLINE void finish_quarter(const Complex<V> (&v)[N], Complex<V> (&out)[N],
                                    std::integer_sequence<int, I...> /*indices*/) {
  Complex<V> quarter[N / 4] = {rotate<K * I, N, Sign>(v[K * N / 4 + I])...};
  dft<Sign>(quarter);
  ((out[K + 4 * I] = quarter[I]), ...);
}

/// The DFT of `v`, in place and in natural order.
template <Direction Sign, int N, class V>
EPICYCLE_INLINE void dft(Complex<V> (&v)[N]) {
  static_assert(N >= 1 && N <= kLargestRadix && (N & (N - 1)) == 0,
                "a butterfly has 1, 2, 4, 8 or 16 points");
  if constexpr (N == 2) {
    const Complex<V> difference = v[0] - v[1];
    v[0] = v[0] + v[1];
    v[1] = difference;
  } else if constexpr (N >= 4) {
    constexpr int kQuarter = N / 4;
    EPICYCLE_UNROLL
    for (int i = 0; i < kQuarter; ++i) {
      dft4<Sign>(v[i], v[i + kQuarter], v[i + 2 * kQuarter], v[i + 3 * kQuarter]);
    }
    Complex<V> out[N];
    constexpr std::make_integer_sequence<int, kQuarter> kIndices;
    finish_quarter<0, Sign>(v, out, kIndices);
    finish_quarter<1, Sign>(v, out, kIndices);
    finish_quarter<2, Sign>(v, out, kIndices);
    finish_quarter<3, Sign>(v, out, kIndices);
    EPICYCLE_UNROLL
    for (int i = 0; i < N; ++i) v[i] = out[i];
  }
}

}  // namespace detail
}  // namespace epicycle
