// The shape of each light curve at its period.
#pragma once

#include <array>

#include "epicycle/search.hpp"

namespace epicycle {

/// offset + slope·t + Σ cosine[k-1]·cos(kφ) + sine[k-1]·sin(kφ), with t counted from `epoch` and φ
/// its phase. With several bands, `offset` is the weighted mean of theirs.
struct FourierFit {
  Status status = Status::ok;  ///< Unless this is ok, the numbers are NaN.
  int order = 0;               ///< Later coefficients are 0.
  double power = 0;            ///< The share of the straight line's χ² that the harmonics explain.
  double bic = 0;              ///< χ² + (parameters) · ln N
  double epoch = 0;
  double offset = 0;
  double slope = 0;
  std::array<double, kMostTerms> cosine{};
  std::array<double, kMostTerms> sine{};
};

/// Fits each curve at its own frequency, with the order from 0 to `max_harmonics` that has the
/// least BIC. A frequency that is NaN gives Status::no_peak. `derivatives` is empty or one per
/// curve.
std::vector<FourierFit> fourier_fit(const Curves& curves, std::span<const double> frequencies,
                                    std::span<const double> derivatives = {},
                                    const MultiHarmonic& model = {}, const Options& options = {});

}  // namespace epicycle
