// Phases, measured in turns so that whole cycles can be dropped without rounding.
#pragma once

#include <numbers>

#include "epicycle/detail/complex.hpp"
#include "runtime/lanes.hpp"

namespace epicycle {

inline constexpr double kTau = 2 * std::numbers::pi;

/// Adding this to a double leaves no bits for a fraction.
inline constexpr double kRounder = 0x1.8p52;

/// x less the nearest integer, for doubles under 2^51.
template <class V>
EPICYCLE_INLINE V wrapped(const V& x) {
  return x - ((x + kRounder) - kRounder);
}

/// A product as an exact leading part and a remainder 2^25 times smaller.
template <class V>
struct SplitProduct {
  V leading;
  V remainder;
};

/// The leading 26 bits of each factor multiply exactly (Dekker 1971), with or without an FMA.
template <class V>
EPICYCLE_INLINE SplitProduct<V> split_product(const V& a, const V& b) {
  constexpr std::uint64_t kLeadingBits = ~std::uint64_t{0} << 27;
  const V a_high = bit_cast<V>(bit_cast<Bits<V>>(a) & kLeadingBits);
  const V b_high = bit_cast<V>(bit_cast<Bits<V>>(b) & kLeadingBits);
  return {a_high * b_high, a_high * (b - b_high) + (a - a_high) * b};
}

/// a·b less whole turns: good to 1e-16 up to 1e7 turns, where a plain product is off by 1e-9.
template <class V>
EPICYCLE_INLINE V product_in_turns(const V& a, const V& b) {
#if defined(__FP_FAST_FMA) || defined(__CUDA_ARCH__)
  return multiply_add(a, b, kRounder - multiply_add(a, b, splat<V>(kRounder)));
#else
  const SplitProduct<V> product = split_product(a, b);
  return wrapped(wrapped(product.leading) + product.remainder);
#endif
}

namespace detail {

/// The sum over n < Terms of (-1)^n angle^(Power + 2n) / (Power + 2n)!, with angle = x·π/2, divided
/// by x^Power.
template <int Power, int Terms, class V>
EPICYCLE_INLINE V quarter_turn_series(const V& x_squared) {
  constexpr double kCoefficient = [] {
    double value = Power / 2 % 2 == 0 ? 1 : -1;
    for (int k = 1; k <= Power; ++k) value *= kTau / 4 / k;
    return value;
  }();
  if constexpr (Terms == 1) {
    return splat<V>(kCoefficient);
  } else {
    return splat<V>(kCoefficient) +
           x_squared * quarter_turn_series<Power + 2, Terms - 1>(x_squared);
  }
}

}  // namespace detail

/// exp(2πi x) for |x| <= 1/2, to a few units of rounding: Taylor series at a quarter of the angle,
/// doubled twice. It has no branch or table, so it vectorises.
template <class V>
EPICYCLE_INLINE Complex<V> phasor(const V& x) {
  constexpr int kTerms = sizeof(Scalar<V>) == sizeof(float) ? 5 : 9;
  const V x_squared = x * x;
  const V cosine = detail::quarter_turn_series<0, kTerms>(x_squared);
  const V sine = x * detail::quarter_turn_series<1, kTerms>(x_squared);
  const V twice_sine = sine + sine;
  const V half_cosine = splat<V>(1) - twice_sine * sine;
  const V half_sine = twice_sine * cosine;
  const V twice_half_sine = half_sine + half_sine;
  return {splat<V>(1) - twice_half_sine * half_sine, twice_half_sine * half_cosine};
}

/// A phase in fixed point: a turn is 2^64, so sums and integer multiples wrap exactly.
using Turns = std::uint64_t;

/// For |x| <= 1/2.
EPICYCLE_INLINE Turns to_fixed_point(double x) {
  return static_cast<Turns>(static_cast<std::int64_t>(x * 0x1p63)) << 1;
}

/// a·b in fixed point, with more bits than a double holds: a step is multiplied by millions.
EPICYCLE_INLINE Turns precise_product(double a, double b) {
  const SplitProduct<double> product = split_product(a, b);
  return to_fixed_point(wrapped(product.leading)) + to_fixed_point(wrapped(product.remainder));
}

/// exp(2πi phase), from the leading bits of a fixed-point phase in each lane.
template <class V>
EPICYCLE_INLINE Complex<V> fixed_point_phasor(const Bits<V>& leading) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(V) == sizeof(float)) {
    Complex<float> z;
    const float angle = static_cast<float>(static_cast<int>(leading)) * float{kTau * 0x1p-32};
    __sincosf(angle, &z.im, &z.re);
    return z;
  }
#endif
  // Written under the exponent of 1.0, the bits of phase + 1/2 read as a number in [1, 2).
  using T = Scalar<V>;
  constexpr int kExponentBits = sizeof(T) == sizeof(float) ? 9 : 12;
  const V shifted = bit_cast<V>((leading >> kExponentBits) ^ bit_cast<UnsignedOf<T>>(T{1.5}));
  return phasor(shifted - T{1.5});
}

/// As many of a phase's leading bits as T is wide.
template <class T>
EPICYCLE_INLINE constexpr UnsignedOf<T> leading_bits(Turns phase) {
  return static_cast<UnsignedOf<T>>(phase >> (64 - 8 * sizeof(T)));
}

}  // namespace epicycle
