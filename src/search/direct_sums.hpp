#pragma once

#include "search/statistics/lomb_scargle.hpp"

namespace epicycle::periods {

/// The direct engine's inner loop: the power at the frequency in each lane, or in each GPU thread.
template <class V>
EPICYCLE_INLINE Estimate<V> direct_estimate(const Task& task, const V& frequency) {
  const Curve& curve = task.curve;
  const double derivative = task.derivative;
  Covariance<V> covariance{};
  Complex<V> values{};
  V cos_squared{};
  for (int band = 0, i = 0; band < curve.band_count; ++band) {
    Complex<V> weights{};
    for (const int end = curve.bands[band].end; i < end; ++i) {
      const Complex<V> z = phasor(phase_of(splat<V>(curve.time[i]), frequency, derivative));
      const Complex<V> weighted = scaled(z, curve.weight[i]);
      weights = weights + weighted;
      values = values + scaled(weighted, curve.value[i]);
      cos_squared += weighted.re * z.re;
      covariance.cs += weighted.re * z.im;
    }
    if (task.statistic.fit_mean) covariance.remove_offset(weights, 1 / curve.bands[band].weight);
  }
  covariance.cc += cos_squared;
  covariance.ss += splat<V>(1) - cos_squared;
  return lomb_scargle_estimate(covariance, values, splat<V>(task.scan.extra_error));
}

}  // namespace epicycle::periods
