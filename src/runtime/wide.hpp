// Arithmetic on pairs of doubles, for phases of many turns.
#pragma once

#include "runtime/turns.hpp"

namespace epicycle {

/// An unevaluated sum, with twice a double's digits.
struct Wide {
  double high;
  double low;

  /// Exactly (Knuth's two-sum).
  EPICYCLE_INLINE static Wide difference(double a, double b) {
    const double high = a - b;
    const double taken = a - high;
    return {high, (a - (high + taken)) + (taken - b)};
  }
};

/// a·b less whole turns, for a product under 2^51.
EPICYCLE_INLINE Turns turns_in_product(const Wide& a, const Wide& b) {
  const SplitProduct<double> product = split_product(a.high, b.high);
  return to_fixed_point(wrapped(product.leading)) +
         to_fixed_point(wrapped(product.remainder + (a.high * b.low + a.low * b.high)));
}

inline Wide operator*(const Wide& a, double b) {
  const double high = a.high * b;
  return {high, std::fma(a.high, b, -high) + a.low * b};
}

inline Wide operator/(const Wide& a, double b) {
  const double high = a.high / b;
  return {high, (std::fma(-high, b, a.high) + a.low) / b};
}

inline constexpr Wide kInverseTau{0x1.45f306dc9c883p-3, -0x1.6b01ec5417056p-57};

}  // namespace epicycle
