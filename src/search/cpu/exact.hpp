// Float64 scores and fits at single frequencies, with a point in each lane.
#pragma once

#include "runtime/cpu/scratch.hpp"
#include "runtime/cpu/simd.hpp"
#include "search/harmonics/exact.hpp"
#include "search/statistics/statistic.hpp"

namespace epicycle::EPICYCLE_ISA {

/// See statistics/points.hpp.
struct LanePoints {
  using Value = Vector<double>;

  struct Point {
    int index;
    Value left;  ///< Positive in the lanes that are not past the end.

    [[nodiscard]] EPICYCLE_INLINE Value of(const double* array) const {
      return load(array + index);
    }
    [[nodiscard]] EPICYCLE_INLINE Value weight(const periods::Curve& curve) const {
      return left > 0 ? of(curve.weight) : Value{};
    }
  };

  template <class Visit>
  EPICYCLE_INLINE static void each(int begin, int end, Visit visit) {
    Point point{begin, splat<Value>(end - begin) - lane_numbers<double>()};
    for (; point.index < end; point.index += kLanes<double>, point.left -= kLanes<double>)
      visit(point);
  }

  EPICYCLE_INLINE static double total(const Value& lanes) { return lane_sum(lanes); }

  template <class Step>
  EPICYCLE_INLINE static void alone(Step step) {
    step();
  }
};

[[gnu::flatten, gnu::noinline]] inline periods::Exact sinusoid_score_at(const periods::Task& task,
                                                                        double frequency) {
  return periods::ExactLombScargle(LanePoints{}, task, frequency).power();
}

/// Calls use(harmonics) with the task's sums at one frequency.
template <class Use>
auto with_harmonics(const periods::Task& task, double frequency, Use use) {
  const Scratch<std::byte> memory(periods::exact_harmonics_bytes(task));
  const LanePoints points;
  return use(periods::ExactHarmonics(points, task, frequency, memory.data()));
}

/// For any harmonic model.
[[gnu::noinline]] inline periods::Exact score_at(const periods::Task& task, double frequency) {
  if (task.one_sinusoid()) return sinusoid_score_at(task, frequency);
  return with_harmonics(task, frequency, [](const auto& harmonics) { return harmonics.score(); });
}

}  // namespace epicycle::EPICYCLE_ISA
