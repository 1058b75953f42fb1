// Small DFTs held in registers. The block FFT and the lane FFT are both built from these.
#pragma once

#include "epicycle/detail/complex.hpp"

namespace epicycle {

/// The sign of the exponent. Neither direction is normalised.
enum class Direction : signed char { forward = -1, inverse = +1 };

namespace detail {

inline constexpr int kLargestRadix = 32;

/// cos(2π k / 64)
EPICYCLE_INLINE constexpr double cos_64th(int k) {
  constexpr double kFirstQuadrant[] = {1.0,
                                       0.99518472667219688624,
                                       0.98078528040323044913,
                                       0.95694033573220886494,
                                       0.92387953251128675613,
                                       0.88192126434835502971,
                                       0.83146961230254523708,
                                       0.77301045336273696081,
                                       0.7071067811865475244,
                                       0.63439328416364549822,
                                       0.55557023301960222474,
                                       0.47139673682599764856,
                                       0.38268343236508977173,
                                       0.29028467725446236764,
                                       0.19509032201612826785,
                                       0.098017140329560601994,
                                       0.0};
  const int folded = k % 64 > 32 ? 64 - k % 64 : k % 64;
  return folded > 16 ? -kFirstQuadrant[32 - folded] : kFirstQuadrant[folded];
}

/// z · exp(±2πi K/N), without the multiplications that a quarter or an eighth of a turn spares.
template <int K, int N, Direction Sign, class V>
EPICYCLE_INLINE Complex<V> rotate(const Complex<V>& z) {
  constexpr int kStep = (64 + static_cast<int>(Sign) * (K * 64 / N % 64)) % 64;
  constexpr auto kCos = static_cast<Scalar<V>>(cos_64th(kStep));
  constexpr auto kSin = static_cast<Scalar<V>>(cos_64th(kStep + 48));
  if constexpr (kStep == 0) {
    return z;
  } else if constexpr (kStep == 16) {
    return {-z.im, z.re};
  } else if constexpr (kStep == 48) {
    return {z.im, -z.re};
  } else if constexpr (kStep % 32 == 8) {
    return {(z.re - z.im) * kCos, (z.re + z.im) * kCos};
  } else if constexpr (kStep % 32 == 24) {
    return {(z.re + z.im) * kCos, (z.im - z.re) * kCos};
  } else {
    return z * Complex<Scalar<V>>{kCos, kSin};
  }
}

template <Direction Sign, class V>
EPICYCLE_INLINE void dft3(Complex<V> (&v)[3]) {
  constexpr auto kSin = static_cast<Scalar<V>>(0.86602540378443864676);
  const Complex<V> sum = v[1] + v[2];
  const Complex<V> across = rotate<1, 4, Sign>(scaled(v[1] - v[2], kSin));
  const Complex<V> middle = v[0] - scaled(sum, Scalar<V>{0.5});
  v[0] = v[0] + sum;
  v[1] = middle + across;
  v[2] = middle - across;
}

template <Direction Sign, class V>
EPICYCLE_INLINE void dft5(Complex<V> (&v)[5]) {
  using T = Scalar<V>;
  // Of one and two fifths of a turn.
  constexpr T kCos[] = {T(0.30901699437494742410), T(-0.80901699437494742410)};
  constexpr T kSin[] = {T(0.95105651629515357212), T(0.58778525229247312917)};
  const Complex<V> sum[] = {v[1] + v[4], v[2] + v[3]};
  const Complex<V> gap[] = {v[1] - v[4], v[2] - v[3]};
  const Complex<V> near = v[0] + scaled(sum[0], kCos[0]) + scaled(sum[1], kCos[1]);
  const Complex<V> far = v[0] + scaled(sum[0], kCos[1]) + scaled(sum[1], kCos[0]);
  const auto near_across = rotate<1, 4, Sign>(scaled(gap[0], kSin[0]) + scaled(gap[1], kSin[1]));
  const auto far_across = rotate<1, 4, Sign>(scaled(gap[0], kSin[1]) - scaled(gap[1], kSin[0]));
  v[0] = v[0] + sum[0] + sum[1];
  v[1] = near + near_across;
  v[2] = far + far_across;
  v[3] = far - far_across;
  v[4] = near - near_across;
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
  static_assert(N >= 1 && N <= kLargestRadix && (N <= 5 || (N & (N - 1)) == 0),
                "a butterfly has 1 to 5, 8, 16 or 32 points");
  if constexpr (N == 3) {
    dft3<Sign>(v);
  } else if constexpr (N == 5) {
    dft5<Sign>(v);
  } else if constexpr (N == 2) {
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

/// Between a real signal's spectrum X and the transform Z of its samples taken in pairs as complex
/// numbers. Forward, Z[k] and Z[N/2 - k] give 2 X[k]; inverse, X's give 2 Z[k]. `root` is
/// exp(±2πi k/N).
template <Direction Sign, class V, class W>
EPICYCLE_INLINE Complex<V> untangled(const Complex<V>& own, const Complex<V>& mirror,
                                     const Complex<W>& root) {
  return own + conjugate(mirror) + rotate<1, 4, Sign>((own - conjugate(mirror)) * root);
}

}  // namespace detail
}  // namespace epicycle
