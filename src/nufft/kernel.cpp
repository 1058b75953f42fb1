#include "nufft/kernel.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace epicycle::nufft {
namespace {

/// I0(2 √x), by its power series. Unlike I0 of a square root, it continues smoothly to x < 0.
double bessel_i0_of_root(double x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; std::abs(term) > 1e-18 * std::abs(sum); ++k) {
    term *= x / (k * k);
    sum += term;
  }
  return sum;
}

/// The polynomial through `function` at the Chebyshev nodes of [-1, 1], lowest power first.
template <int Size, class Function>
std::array<double, Size> interpolate(Function function) {
  std::array<double, Size> node{};
  std::array<double, Size> coefficient{};
  for (int i = 0; i < Size; ++i) {
    node[i] = std::cos(kTau * (i + 0.5) / (2 * Size));
    coefficient[i] = function(node[i]);
  }
  // Newton's divided differences, then expanded into powers (Björck and Pereyra 1970).
  for (int k = 1; k < Size; ++k) {
    for (int i = Size - 1; i >= k; --i) {
      coefficient[i] = (coefficient[i] - coefficient[i - 1]) / (node[i] - node[i - k]);
    }
  }
  for (int k = Size - 2; k >= 0; --k) {
    for (int i = k; i < Size - 1; ++i) coefficient[i] -= node[k] * coefficient[i + 1];
  }
  return coefficient;
}

/// β puts the edge of the window's own transform just short of the nearest alias of a kept mode.
double beta_squared(int taps, double kept_share) {
  const double reach = taps * (1 - kept_share / 2);
  return std::numbers::pi * std::numbers::pi * (reach * reach - 0.8);
}

/// The transform at the edge of the band is sinh(this) / this, where its side lobes reach 1.
double root_at_edge(int taps, double kept_share) {
  const double angle = std::numbers::pi * taps * kept_share / 2;
  return std::sqrt(beta_squared(taps, kept_share) - angle * angle);
}

}  // namespace

KaiserBessel::KaiserBessel(int taps, double kept_share)
    : half_width_(taps / 2.0),
      kept_share_(kept_share),
      beta_(std::sqrt(beta_squared(taps, kept_share))),
      peak_(bessel_i0_of_root(beta_ * beta_ / 4)) {}

double KaiserBessel::aliasing(int taps, double kept_share) {
  // The aliases' root mean square, by direct sums, is 0.14 to 0.22 of the largest side lobe for 4
  // to 16 taps and shares from 0.8 to 0.4.
  constexpr double kOfLargestLobe = 0.2;
  const double root = root_at_edge(taps, kept_share);
  return kOfLargestLobe * 2 * root * std::exp(-root);
}

double KaiserBessel::contrast(int taps, double kept_share) {
  const double beta = std::sqrt(beta_squared(taps, kept_share));
  const double root = root_at_edge(taps, kept_share);
  return std::exp(beta - root) * root / beta;
}

double KaiserBessel::operator()(double distance) const {
  const double z = distance / half_width_;
  return bessel_i0_of_root(beta_ * beta_ / 4 * (1 - z * z)) / peak_;
}

template <class T, int Taps>
SpreadingKernel<T, Taps> SpreadingKernel<T, Taps>::fit(
    const std::function<double(double)>& window) {
  SpreadingKernel kernel{};
  for (int tap = 0; tap < kPairs; ++tap) {
    const auto power = interpolate<2 * kTerms>(
        [&](double offset) { return window(kPairs - 1 - tap + (offset + 1) / 2); });
    for (int n = 0; n < kTerms; ++n) {
      kernel.even[kTerms - 1 - n][tap] = static_cast<T>(power[2 * n]);
      kernel.odd[kTerms - 1 - n][tap] = static_cast<T>(power[2 * n + 1]);
    }
  }
  return kernel;
}

template <class T, int Taps>
double SpreadingKernel<T, Taps>::worst_error(const KaiserBessel& window) const {
  constexpr int kOffsets = 16;
  constexpr int kFrequencies = 32;
  constexpr double kBetweenSamples = 1.1;
  const double edge = window.kept_share() / 2;
  double worst = 0;
  for (int i = 0; i <= kOffsets; ++i) {
    const double fraction = static_cast<double>(i) / kOffsets;
    T taps[Taps];
    evaluate(static_cast<T>(2 * fraction - 1), taps);
    // The nearest alias is loudest at the edge of the band, so the samples crowd there.
    for (int k = 0; k < kFrequencies; ++k) {
      const double frequency = edge * (1 - std::pow(static_cast<double>(k) / kFrequencies, 3));
      Complex<double> sum{};
      for (int tap = 0; tap < Taps; ++tap) {
        const double distance = tap - (kPairs - 1) - fraction;
        sum = sum + scaled(phasor(wrapped(frequency * distance)), static_cast<double>(taps[tap]));
      }
      worst = std::max(worst, std::hypot(sum.re - window.transform(frequency), sum.im));
    }
  }
  constexpr double kRoundings = 4;  // Of the phasors, the spreading and the FFT's passes.
  return kBetweenSamples * worst +
         kRoundings * std::numeric_limits<T>::epsilon() * window.transform(0);
}

template struct SpreadingKernel<float, 4>;
template struct SpreadingKernel<float, 6>;
template struct SpreadingKernel<float, 8>;
template struct SpreadingKernel<double, 4>;
template struct SpreadingKernel<double, 6>;
template struct SpreadingKernel<double, 8>;
template struct SpreadingKernel<double, 10>;
template struct SpreadingKernel<double, 12>;
template struct SpreadingKernel<double, 14>;
template struct SpreadingKernel<double, 16>;

}  // namespace epicycle::nufft
