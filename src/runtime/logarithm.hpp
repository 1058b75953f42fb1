#pragma once

#include <numbers>

#include "runtime/lanes.hpp"

namespace epicycle {

/// log₂ x for normal x > 0, to a few units of rounding. It has no branch or table, so it
/// vectorises.
template <class V>
EPICYCLE_INLINE V binary_logarithm(const V& x) {
  using T = Scalar<V>;
  using Word = UnsignedOf<T>;
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(T) == sizeof(float)) {
    float log2;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(log2) : "f"(x));
    return log2;
  }
#endif
  // x = 2^exponent · m, with m from √½ to √2; then ln m = 2 artanh((m - 1) / (m + 1)).
  constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1;
  constexpr T kWholeUnits = static_cast<T>(Word{1} << kMantissaBits);
  const Word one = bit_cast<Word>(T{1});
  const Word root_half = bit_cast<Word>(std::numbers::sqrt2_v<T> / 2);
  const Bits<V> shifted = bit_cast<Bits<V>>(x) + (one - root_half);
  const V biased = bit_cast<V>(shifted >> kMantissaBits | bit_cast<Word>(kWholeUnits));
  const V exponent = biased - (kWholeUnits + (std::numeric_limits<T>::max_exponent - 1));
  const V m = bit_cast<V>((shifted & ((Word{1} << kMantissaBits) - 1)) + root_half);

  constexpr int kTerms = sizeof(T) == sizeof(float) ? 4 : 10;
  const V s = (m - T{1}) / (m + T{1});
  V series = splat<V>(2 * std::numbers::log2e / (2 * kTerms - 1));
  EPICYCLE_UNROLL
  for (int n = kTerms - 2; n >= 0; --n)
    series = series * (s * s) + static_cast<T>(2 * std::numbers::log2e / (2 * n + 1));
  return exponent + s * series;
}

}  // namespace epicycle
