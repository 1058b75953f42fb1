// Which frequencies to try, in cycles per unit of time.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include "epicycle/curves.hpp"

namespace epicycle {

inline constexpr std::int64_t kMostTrials = std::int64_t{1} << 40;

/// The frequencies start + step * k, for k < size.
struct Grid {
  double start = 0;
  double step = 0;
  std::int64_t size = 0;
};

/// A grid for each curve, from its own baseline T.
struct AutoGrid {
  /// By default 1/48 (half an hour, in days), or twice the mean spacing if that is shorter. Evenly
  /// spaced times default to twice their spacing, since anything shorter is an exact alias.
  std::optional<double> min_period;
  std::optional<double> max_period;  ///< By default T.
  /// Trials per peak width, 1/T. By default 5. Many bins make narrow peaks, so a search takes half
  /// the most bins of any of its methods if that is more, up to 12.
  std::optional<double> oversampling;

  static constexpr double kUsualOversampling = 5;
};

/// A list for each curve, all of one length, end to end. For periodograms only.
struct ListPerCurve {
  std::span<const double> frequencies;
  std::int64_t length = 0;
};

/// An automatic grid, a regular one, or any list. A list that is regular takes the fast path.
using Frequencies = std::variant<AutoGrid, Grid, std::span<const double>, ListPerCurve>;

/// Frequencies to leave out, ends included.
struct Mask {
  double low = 0;
  double high = 0;
};

/// Throws std::invalid_argument if a search would refuse these frequencies.
void check(const Frequencies& frequencies);

/// One grid that covers every curve's automatic grid, at the finest of their steps.
Grid automatic_grid(const Curves& curves, const AutoGrid& rule = {});

}  // namespace epicycle
