// The interface of `Points`, through which exact scores sum over a curve on any device:
//
//   Value                    a double, or a vector of them
//   each(begin, end, visit)  calls visit(point) until those points are used up. point.of(array) is
//                            a Value from one of the curve's arrays, and point.weight(curve) is 0
//                            in lanes or threads that are past the end
//   total(value)             the sum over lanes or threads, for all of them
//   alone(step)              runs step() on one thread, and orders its writes before others' reads
//
// The CPU gives each lane a point, and the GPU each thread of a team.
#pragma once

#include "search/task.hpp"

namespace epicycle::periods {

/// For the direct engine: every lane or thread sums all the points, at a frequency of its own.
template <class V>
struct EveryPoint {
  using Value = V;

  struct Point {
    int index;

    [[nodiscard]] EPICYCLE_INLINE V of(const double* array) const { return splat<V>(array[index]); }
    [[nodiscard]] EPICYCLE_INLINE V weight(const Curve& curve) const { return of(curve.weight); }
  };

  template <class Visit>
  EPICYCLE_INLINE static void each(int begin, int end, Visit visit) {
    for (int i = begin; i < end; ++i) visit(Point{i});
  }

  EPICYCLE_INLINE static V total(const V& value) { return value; }

  template <class Step>
  EPICYCLE_INLINE static void alone(Step step) {
    step();
  }
};

}  // namespace epicycle::periods
