// Taking the mean and the scale out of a curve's values, in float64 and before anything narrows.
#pragma once

#include <cmath>
#include <limits>

#include "search/task.hpp"

namespace epicycle::periods {

EPICYCLE_INLINE double weighted_dot(int begin, int end, const double* weight, const double* a,
                                    const double* b) {
  double sum = 0;
  for (int i = begin; i < end; ++i) sum += weight[i] * a[i] * b[i];
  return sum;
}

/// Subtracts each band's weighted mean. Returns the sum of those means, times their weights.
EPICYCLE_INLINE double centre_bands(const Curve& curve, const double* weight, double* value) {
  double removed = 0;
  for (int band = 0; band < curve.band_count; ++band) {
    const int begin = curve.band_begin(band);
    const int end = curve.bands[band].end;
    // Subtracting one of the values first is exact, so a constant band leaves exactly 0.
    double pivot = 0;
    double heaviest = 0;
    for (int i = begin; i < end; ++i) {
      pivot = weight[i] > heaviest ? value[i] : pivot;
      heaviest = larger(heaviest, weight[i]);
    }
    double sum = 0;
    double total = 0;
    for (int i = begin; i < end; ++i) {
      sum += weight[i] * (value[i] - pivot);
      total += weight[i];
    }
    const double mean = sum / total;
    for (int i = begin; i < end; ++i) value[i] = (value[i] - pivot) - mean;
    removed += total * pivot + sum;
  }
  return removed;
}

/// Scales the values to Σ weight · value² = 1. Returns the root of that sum as it was.
EPICYCLE_INLINE double normalise(int size, const double* weight, double* value) {
  const double length = std::sqrt(weighted_dot(0, size, weight, value, value));
  if (length == 0) return 0;
  const double gain = 1 / length;
  for (int i = 0; i < size; ++i) value[i] *= gain;
  return length;
}

/// Curve::chi2 for values of that length, where a weight of 1 stands for `unit_error`.
EPICYCLE_INLINE double chi2_of(double length, double unit_error) {
  const double ratio = length / unit_error;
  return length == 0 ? 0 : larger(ratio * ratio, std::numeric_limits<double>::denorm_min());
}

}  // namespace epicycle::periods
