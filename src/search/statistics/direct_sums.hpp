// The direct engine's inner loops: the score at the frequency in each lane, or in each GPU thread.
#pragma once

#include "search/harmonics/models.hpp"
#include "search/statistics/lomb_scargle.hpp"

namespace epicycle::periods {

template <class V>
EPICYCLE_INLINE Estimate<V> direct_sinusoid(const Task& task, const V& frequency) {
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

template <class V, class Table, class Cells>
EPICYCLE_INLINE Estimate<V> direct_harmonics(const Task& task, const V& frequency,
                                             const Table& table, Cells workspace) {
  sum_directly(EveryPoint<V>{}, task, frequency, table);
  return harmonic_estimate<0>(task, table, workspace, splat<V>(task.scan.extra_error));
}

}  // namespace epicycle::periods
