#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "epicycle/device.hpp"

namespace epicycle {

/// What values measure, and so which way an eclipse goes.
enum class Scale : std::uint8_t {
  unknown,  ///< A curve whose median is 1 or over 40 is taken as flux. Others may dip either way.
  flux,
  magnitudes,
};

/// A view of a ragged batch in Arrow's layout: curve i is the points offsets[i] to offsets[i + 1].
///
/// Points may come in any order. Those with a time, value or error that is not finite, or an error
/// that is not positive, are dropped.
struct Curves {
  std::span<const std::int64_t> offsets;
  std::span<const double> time;
  std::span<const double> value;
  std::span<const double> error;       ///< Empty for equal weights.
  std::span<const std::int32_t> band;  ///< Empty for one band. A negative code drops its point.
  /// The GPU whose memory holds the points, or kHost. The offsets are always the host's.
  int gpu = kHost;
  Scale scale = Scale::unknown;

  [[nodiscard]] std::int64_t size() const { return offsets.empty() ? 0 : std::ssize(offsets) - 1; }
};

/// Collects curves one at a time, and owns their points.
class CurveBuffer {
 public:
  /// Give errors, and bands, for every curve or for none.
  CurveBuffer& add(std::span<const double> time, std::span<const double> value,
                   std::span<const double> error = {}, std::span<const std::int32_t> band = {});

  /// Valid until the next add().
  operator Curves() const {  // NOLINT(*-explicit-constructor)
    return {offsets_, time_, value_, error_, band_};
  }

 private:
  std::vector<std::int64_t> offsets_{0};
  std::vector<double> time_;
  std::vector<double> value_;
  std::vector<double> error_;
  std::vector<std::int32_t> band_;
};

/// Why a curve has no peaks. A bad curve never stops its batch.
enum class Status : std::uint8_t {
  ok,
  too_few_points,  ///< Under four distinct times, or too few points to leave the fit a residual.
  constant,        ///< The values do not vary.
  no_trials,       ///< The grid has no period that suits this baseline.
  no_peak,         ///< No trial outside the masks has any signal.
};

const char* name_of(Status status);

}  // namespace epicycle
