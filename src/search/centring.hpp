// Taking the mean and the scale out of a curve's values, in float64 and before anything narrows.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "search/task.hpp"

namespace epicycle::periods {

/// Subtracts each band's weighted mean.
inline void centre_bands(const Curve& curve, const double* weight, double* value) {
  for (int band = 0; band < curve.band_count; ++band) {
    const int begin = curve.band_begin(band);
    const int end = curve.bands[band].end;
    // Subtracting one of the values first is exact, so a constant band leaves exactly 0.
    const double pivot = value[std::max_element(weight + begin, weight + end) - weight];
    double sum = 0;
    double total = 0;
    for (int i = begin; i < end; ++i) {
      sum += weight[i] * (value[i] - pivot);
      total += weight[i];
    }
    const double mean = sum / total;
    for (int i = begin; i < end; ++i) value[i] = (value[i] - pivot) - mean;
  }
}

/// Scales the values to Σ weight · value² = 1. Returns that sum as it was, in units of the error
/// that a weight of 1 stands for, or 0 if the values are all 0.
inline double normalise(int size, const double* weight, double* value, double unit_error) {
  double squares = 0;
  for (int i = 0; i < size; ++i) squares += weight[i] * value[i] * value[i];
  if (squares == 0) return 0;
  const double gain = 1 / std::sqrt(squares);
  for (int i = 0; i < size; ++i) value[i] *= gain;
  return std::max(std::pow(gain * unit_error, -2), std::numeric_limits<double>::denorm_min());
}

}  // namespace epicycle::periods
