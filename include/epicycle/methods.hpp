// The statistics that a search can rank periods by.
#pragma once

#include <cstdint>
#include <variant>

namespace epicycle {

/// With χ₀² the residual of the model without the signal and χ² the residual with it.
enum class Normalization : std::uint8_t {
  standard,  ///< 1 - χ²/χ₀²
  model,     ///< χ₀²/χ² - 1
  log,       ///< ln(χ₀²/χ²)
  psd,       ///< (χ₀² - χ²)/2
};

/// The weighted least-squares fit of a sinusoid (Lomb 1976; Scargle 1982; Zechmeister and Kürster
/// 2009). Bands share the sinusoid, and each has its own mean.
struct LombScargle {
  int nterms = 1;
  bool fit_mean = true;  ///< Fit the mean along with the sinusoid, at every frequency.
  Normalization normalization = Normalization::standard;
  bool center_data = true;  ///< Subtract the weighted mean first. `fit_mean` implies it.
};

using Method = std::variant<LombScargle>;

/// Throws std::invalid_argument if a search would refuse this method.
void check(const Method& method);

}  // namespace epicycle
