// The C++ faces of the FFT, the NUFFT and imaging. The Python tests sweep their numerics.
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

template <class T>
void check_ptychography(imaging::Plane plane, int side, int height, const Execution& execution) {
  using Array = std::vector<std::complex<T>>;
  constexpr int kCount = 20;
  const auto filled = [](int size) {
    const auto parts = uniform(2 * size, -1, 1, size);
    Array values(size);
    for (int i = 0; i < size; ++i)
      values[i] = {static_cast<T>(parts[2 * i]), static_cast<T>(parts[2 * i + 1])};
    return values;
  };
  const auto dot = [](const Array& a, const Array& b) {
    Exact sum;
    for (std::size_t i = 0; i < a.size(); ++i) sum += std::conj(Exact(a[i])) * Exact(b[i]);
    return sum;
  };
  const int window = side - 3;
  const auto positions = uniform(2 * kCount, -side - 5, 45, side);
  const imaging::Scan scan{positions, 1, height, 40, window, side, 2};
  const Array psi = filled(height * 40);
  const Array probe = filled(kCount * 2 * window * window);
  const Array waves = filled(kCount * 2 * side * side);
  Array lit(waves.size());
  Array back(psi.size());
  Array probe_back(probe.size());
  imaging::illuminate<T>(scan, plane, psi, probe, lit, execution);
  imaging::illuminate_adjoint<T>(scan, plane, waves, probe, back, imaging::Rest::cleared,
                                 execution);
  imaging::illuminate_probe_adjoint<T>(scan, plane, waves, psi, probe_back, execution);
  const double tolerance = 1e4 * std::numeric_limits<T>::epsilon();
  EXPECT_GT(std::abs(dot(waves, lit)), 100 * tolerance);
  EXPECT_LT(std::abs(dot(waves, lit) - dot(back, psi)), tolerance) << side;
  EXPECT_LT(std::abs(dot(waves, lit) - dot(probe_back, probe)), tolerance) << side;
}

TEST_P(Operators, PtychographyHasItsAdjointsPastTheEdges) {
  for (const auto plane : {imaging::Plane::near, imaging::Plane::far}) {
    for (const int side : {7, 16, 32, 64, 128}) {
      check_ptychography<float>(plane, side, side == 7 ? 40000 : 30, on());
      check_ptychography<double>(plane, side, 30, on());
    }
  }
}

TEST_P(Operators, AnUntiltedProjectionIsASum) {
  const double angle = 0;
  const imaging::Lamino<double> lamino(3, kTau / 4, {&angle, 1}, 1e-9, on());
  const Complexes volume(27, 1);
  Complexes data(9);
  lamino.forward(volume, data);
  for (const auto pixel : data) EXPECT_LT(std::abs(pixel - 3.0), 1e-8);
  EXPECT_NEAR(lamino.cost(Complexes(9, 1), volume), 36, 1e-6);
}

TEST_P(Operators, AHannWindowOfFivePoints) {
  std::vector<double> window(5);
  windows::fill(View<double>(window), windows::Kind::hann, {}, true, on());
  for (int j = 0; j < 5; ++j) EXPECT_NEAR(window[j], 1 - std::abs(j - 2) / 2.0, 1e-15);
}

TEST(Kernels, MapAndReduceHostArrays) {
  using namespace elementwise;
  std::vector<float> x{1, 2, 3, 4, 5, 6};
  std::vector<float> sums(2);
  const Array matrix = Array::of(View<float>(x), {2, 3});
  const ElementwiseKernel scale({.in = "T x, T y", .out = "T z"}, {.operation = "z = x * y"});
  const ReductionKernel sum({.in = "T x", .out = "T y"},
                            {.map = "x", .reduce = "a + b", .post_map = "y = a", .identity = "0"});
  scale({matrix, 2.0, matrix});
  CallOptions along_rows;
  along_rows.axes = std::vector{1};
  sum({matrix, Array::of(View<float>(sums))}, along_rows);
  EXPECT_EQ(sums, (std::vector<float>{12, 30}));
}

INSTANTIATE_TEST_SUITE_P(On, Operators, ::testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace epicycle::testing
