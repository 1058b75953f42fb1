#pragma once

#include "runtime/cpu/simd.hpp"
#include "search/statistics/statistic.hpp"

namespace epicycle::EPICYCLE_ISA {

/// Sums over a band's points, a point to each lane.
struct PointSums {
  using Value = Vector<double>;

  /// add(time, weight, value, sums) adds one vector of points. Lanes past the end have no weight.
  template <int N, class Add>
  EPICYCLE_INLINE static void sum(const periods::Curve& curve, int band, double (&total)[N],
                                  Add add) {
    const int end = curve.bands[band].end;
    const Value lanes = lane_numbers<double>();
    Value sums[N] = {};
    Value left = splat<Value>(end - curve.band_begin(band));
    for (int i = curve.band_begin(band); i < end; i += kLanes<double>, left -= kLanes<double>) {
      add(load(curve.time + i), lanes < left ? load(curve.weight + i) : Value{},
          load(curve.value + i), sums);
    }
    for (int n = 0; n < N; ++n) total[n] = lane_sum(sums[n]);
  }
};

[[gnu::flatten, gnu::noinline]] inline periods::Exact score_at(const periods::Task& task,
                                                               double frequency) {
  return periods::exact_score(PointSums{}, task, frequency);
}

}  // namespace epicycle::EPICYCLE_ISA
