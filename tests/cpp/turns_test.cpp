#include "runtime/turns.hpp"

#include <gtest/gtest.h>

#include "support.hpp"

namespace epicycle::testing {
namespace {

TEST(Turns, PhasorsAreGoodToAFewUnitsOfRounding) {
  for (const double x : uniform(2000, -0.5, 0.5, 1)) {
    const auto z = phasor(x);
    EXPECT_LT(std::abs(Exact(z.re, z.im) - exact_phasor(x)), 2e-15) << x;
    const auto single = fixed_point_phasor<float>(leading_bits<float>(to_fixed_point(x)));
    EXPECT_LT(std::abs(Exact(single.re, single.im) - exact_phasor(x)), 2e-6) << x;
  }
}

TEST(Turns, AProductKeepsItsFractionOverMillionsOfTurns) {
  // (2^11 + 2^-40)(2^9 + 2^-42) = 2^20 + 2^-31 + 2^-31 + 2^-82, whose tail a double would lose.
  EXPECT_NEAR(product_in_turns(0x1p11 + 0x1p-40, 0x1p9 + 0x1p-42), 0x1p-30, 1e-18);
  for (const double time : uniform(1000, 0, 2000, 2)) {
    const long double cycles = static_cast<long double>(time) * 287.123456789;
    EXPECT_NEAR(product_in_turns(time, 287.123456789), cycles - std::round(cycles), 1e-13);
  }
}

}  // namespace
}  // namespace epicycle::testing
