// Taking the mean and the scale out of a curve's values, in float64 and before anything narrows.
#pragma once

#include <cmath>
#include <limits>

#include "search/stretches.hpp"
#include "search/task.hpp"

namespace epicycle::periods {

EPICYCLE_INLINE double weighted_dot(Stretches stretches, int begin, int end, const double* weight,
                                    const double* a, const double* b) {
  return stretches.total<double>(begin, end,
                                 [=](double& sum, int i) { sum += weight[i] * a[i] * b[i]; });
}

/// Subtracts each band's weighted mean. Returns the sum of those means, times their weights.
EPICYCLE_INLINE double centre_bands(Stretches stretches, const Curve& curve, const double* weight,
                                    double* value) {
  struct Heaviest {
    double weight;
    double value;

    EPICYCLE_INLINE Heaviest operator+(const Heaviest& later) const {
      return later.weight > weight ? later : *this;
    }
  };
  struct Sums {
    double weight;
    double value;

    EPICYCLE_INLINE Sums operator+(const Sums& later) const {
      return {weight + later.weight, value + later.value};
    }
  };
  double removed = 0;
  for (int band = 0; band < curve.band_count; ++band) {
    const int begin = curve.band_begin(band);
    const int end = curve.bands[band].end;
    // Subtracting one of the values first is exact, so a constant band leaves exactly 0.
    const auto pivot = stretches.total<Heaviest>(
        begin, end, [=](Heaviest& yet, int i) { yet = yet + Heaviest{weight[i], value[i]}; });
    const auto sums = stretches.total<Sums>(begin, end, [=](Sums& yet, int i) {
      yet = yet + Sums{weight[i], weight[i] * (value[i] - pivot.value)};
    });
    const double mean = sums.value / sums.weight;
    stretches.each(begin, end, [=](int i) { value[i] = (value[i] - pivot.value) - mean; });
    removed += sums.weight * pivot.value + sums.value;
  }
  return removed;
}

/// Scales the values to Σ weight · value² = 1. Returns the root of that sum as it was.
EPICYCLE_INLINE double normalise(Stretches stretches, int size, const double* weight,
                                 double* value) {
  const double length = std::sqrt(weighted_dot(stretches, 0, size, weight, value, value));
  if (length == 0) return 0;
  stretches.each(0, size, [value, gain = 1 / length](int i) { value[i] *= gain; });
  return length;
}

/// Curve::chi2 for values of that length, where a weight of 1 stands for `unit_error`.
EPICYCLE_INLINE double chi2_of(double length, double unit_error) {
  const double ratio = length / unit_error;
  return length == 0 ? 0 : larger(ratio * ratio, std::numeric_limits<double>::denorm_min());
}

}  // namespace epicycle::periods
