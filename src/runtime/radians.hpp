// Angles of any size to fixed-point turns, exactly (Payne and Hanek 1983).
#pragma once

#include "runtime/turns.hpp"

namespace epicycle {

/// The upper word of a·b.
EPICYCLE_INLINE std::uint64_t multiply_high(std::uint64_t a, std::uint64_t b) {
#ifdef __CUDA_ARCH__
  return __umul64hi(a, b);
#else
  return static_cast<std::uint64_t>(static_cast<__uint128_t>(a) * b >> 64);
#endif
}

namespace detail {

/// 1 / 2π in binary, after two words of zeros.
#ifdef __CUDA_ARCH__
__device__
#endif
static constexpr std::uint64_t kInverseTauWords[] = {0,
                                                     0,
                                                     0x28BE60DB9391054A,
                                                     0x7F09D5F47D4D3770,
                                                     0x36D8A5664F10E410,
                                                     0x7F9458EAF7AEF158,
                                                     0x6DC91B8E909374B8,
                                                     0x01924BBA82746487,
                                                     0x3F877AC72C4A69CF,
                                                     0xBA208D7D4BAED121,
                                                     0x3A671C09AD17DF90,
                                                     0x4E64758E60D4CE7D,
                                                     0x272117E2EF7E4A0E,
                                                     0xC7FE25FFF7816603,
                                                     0xFBCBC462D6829B47,
                                                     0xDB4D9FB3C9F2C26D,
                                                     0xD3D18FD9A797FA8B,
                                                     0x5D49EEB1FAF97C5E,
                                                     0xCF41CE7DE294A4BA,
                                                     0x9AFED7EC47E35742};

}  // namespace detail

/// An angle is an integer times a power of two, so only 128 bits of 1 / 2π matter to it: those
/// before them make whole turns, and those after make under 2^-64 of one.
EPICYCLE_INLINE Turns turns_in(double radians) {
  constexpr int kFractionBits = 52;
  constexpr int kUnitExponent = 1075;
  constexpr std::uint64_t kLeadingOne = std::uint64_t{1} << kFractionBits;
  const auto bits = bit_cast<std::uint64_t>(radians);
  const std::uint64_t integer = (bits & (kLeadingOne - 1)) | kLeadingOne;
  const int skipped =
      larger(static_cast<int>(bits << 1 >> (kFractionBits + 1)) - kUnitExponent + 128, 0);
  const std::uint64_t* word = detail::kInverseTauWords + skipped / 64;
  const int shift = skipped % 64;
  const std::uint64_t high = word[0] << shift | word[1] >> 1 >> (63 - shift);
  const std::uint64_t low = word[1] << shift | word[2] >> 1 >> (63 - shift);
  const Turns size = integer * high + multiply_high(integer, low);
  const Turns negative = Turns{0} - (bits >> 63);
  return (size ^ negative) - negative;
}

}  // namespace epicycle
