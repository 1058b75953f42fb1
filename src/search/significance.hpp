// How far a peak stands out from the rest of its spectrum.
#pragma once

#include "search/setup.hpp"

namespace epicycle::periods {

struct Yardstick {
  double centre;
  double spread;
  bool of_reported;  ///< Whether these are in the user's terms, or the search's own.

  /// NaN if the spectrum has no spread.
  [[nodiscard]] double measure(double score, double reported) const;
};

Yardstick mean_and_deviation(const Moments<double>& moments);

inline constexpr std::int64_t kMostTrialsHeld = 1 << 22;

/// Of the values that are not NaN. `spectrum` is used up.
Yardstick median_and_mad(std::span<double> spectrum);

/// Scans the task's whole axis again, and holds the spectrum: exact up to four million trials, and
/// from an even sample of that many beyond.
Yardstick median_and_mad(const Setup& setup, Task task, Worker& worker);

}  // namespace epicycle::periods
