#pragma once

#include <complex>
#include <numbers>
#include <random>
#include <vector>

namespace epicycle::testing {

using Exact = std::complex<long double>;

inline Exact exact_phasor(long double turns) {
  return std::polar(1.0L, 2 * std::numbers::pi_v<long double> * (turns - std::floor(turns)));
}

inline std::vector<double> uniform(std::size_t count, double low, double high, unsigned seed) {
  std::mt19937_64 generator(seed);
  std::uniform_real_distribution<double> distribution(low, high);
  std::vector<double> values(count);
  for (double& value : values) value = distribution(generator);
  return values;
}

/// Output `mode` of the DFT of `input`, whose elements have `re` and `im`.
template <class Input>
Exact direct_dft(const Input& input, int mode, int sign) {
  const auto size = static_cast<long double>(input.size());
  Exact sum;
  long double index = 0;
  for (const auto& z : input) sum += Exact(z.re, z.im) * exact_phasor(sign * mode * index++ / size);
  return sum;
}

}  // namespace epicycle::testing
