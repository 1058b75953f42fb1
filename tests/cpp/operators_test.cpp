// The C++ faces of the FFT and the NUFFT. The Python tests sweep their numerics.
#include <gtest/gtest.h>

#include "epicycle/epicycle.hpp"
#include "runtime/radians.hpp"
#include "support.hpp"

namespace epicycle::testing {
namespace {

using Complexes = std::vector<std::complex<double>>;

class Operators : public ::testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (GetParam() == std::string("cuda") && system_info().gpus.empty()) GTEST_SKIP() << "no GPU";
  }

  [[nodiscard]] static Execution on() { return {Device::parse(GetParam())}; }
};

TEST(Radians, AreReducedExactlyAtAnySize) {
  for (int exponent = -1074; exponent <= 1023; ++exponent) {
    for (const double sign : {-1.0, 1.0}) {
      const double x = sign * std::ldexp(1.2345678901234567, exponent);
      const auto rotation = fixed_point_phasor<double>(turns_in(x));
      ASSERT_LT(std::hypot(rotation.re - std::cos(x), rotation.im - std::sin(x)), 4e-15) << x;
    }
  }
  EXPECT_EQ(turns_in(0), 0);
}

TEST_P(Operators, AnImpulseTransformsToARampAndConvolvesToTheFilter) {
  std::vector<float> impulse(64);
  impulse[1] = 1;
  std::vector<std::complex<float>> bins(33);
  fft::forward_real<float>(impulse, bins, 64, 1, on());
  for (int k = 0; k <= 32; ++k)
    EXPECT_LT(std::abs(bins[k] - std::polar<float>(1, -kTau * k / 64)), 1e-6);

  const std::vector<float> taps{1, 2, 3};
  std::vector<float> out(66);
  fft::convolve<float>(impulse, taps, out, {.length = 64, .taps = 3}, on());
  for (int i = 0; i < 66; ++i) EXPECT_NEAR(out[i], i < 4 ? i : 0, 1e-5);
  EXPECT_THROW(fft::forward_real<float>(impulse, bins, 48, 1, on()), std::invalid_argument);
}

/// Every width of window in every dimension, so that a sanitizer sees each kernel.
template <class T>
void check_types(int dimensions, double eps, const Execution& execution) {
  constexpr int kPoints = 700;
  const nufft::Shape modes(dimensions, 9);
  const auto x = uniform(kPoints * dimensions, -9, 9, dimensions);
  const auto real = uniform(kPoints, -1, 1, 0);
  const std::vector<T> c(real.begin(), real.end());
  const int count = static_cast<int>(std::pow(9, dimensions));
  std::vector<double> k;
  for (int mode = 0; mode < count; ++mode) {
    for (int place = count / 9; place > 0; place /= 9) k.push_back(mode / place % 9 - 4);
  }
  Complexes exact(count);
  for (int mode = 0; mode < count; ++mode) {
    for (int j = 0; j < kPoints; ++j) {
      long double phase = 0;
      for (int d = 0; d < dimensions; ++d)
        phase += static_cast<long double>(k[mode * dimensions + d]) * x[j * dimensions + d];
      exact[mode] += std::complex<double>(std::polar(1.0L, phase)) * double{c[j]};
    }
  }
  const auto error = [&](const auto& found) {
    double wrong = 0;
    double whole = 0;
    for (int i = 0; i < count; ++i) {
      wrong += std::norm(std::complex<double>(found[i]) - exact[i]);
      whole += std::norm(exact[i]);
    }
    return std::sqrt(wrong / whole);
  };
  std::vector<std::complex<T>> f(count);
  const nufft::Options options{.eps = eps, .execution = execution};
  nufft::type1<T>({x}, c, modes, f, options);
  EXPECT_LT(error(f), 2 * eps) << dimensions << " dimensions, eps " << eps;
  nufft::type3<T>(dimensions, {x}, c, {k}, f, options);
  EXPECT_LT(error(f), 2 * eps) << dimensions << " dimensions, eps " << eps;
}

TEST_P(Operators, NufftsMatchTheDirectSum) {
  for (int dimensions = 1; dimensions <= 3; ++dimensions) {
    for (const double eps : {1e-2, 1e-4, 1e-6}) check_types<float>(dimensions, eps, on());
    for (const double eps : {1e-2, 1e-4, 1e-6, 1e-8, 1e-10, 1e-12})
      check_types<double>(dimensions, eps, on());
  }
}

TEST_P(Operators, AWindowOfTheCallersOwnInterpolatesLinearly) {
  const std::vector<double> x{0.125, 0.9375};
  const nufft::Window tent{2, [](double distance) { return 1 - std::abs(distance); }};
  const nufft::Spreader<double> spreader({4}, tent, {.coordinates = x, .in_cycles = true},
                                         nufft::Order::fft, on());
  const std::vector<double> grid{8, 4, 100, 0};
  Complexes values(2);
  spreader.interpolate(grid, values);
  EXPECT_NEAR(values[0].real(), 6, 1e-12);
  EXPECT_NEAR(values[1].real(), 6, 1e-12);
}

INSTANTIATE_TEST_SUITE_P(On, Operators, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace epicycle::testing
