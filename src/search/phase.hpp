// The one definition of a point's phase: f·t - Ṗ·(f·t)²/2 turns.
#pragma once

#include "runtime/turns.hpp"
#include "search/axis.hpp"

namespace epicycle::periods {

/// From -1/2 to 1/2.
template <class V>
EPICYCLE_INLINE V phase_of(const V& time, const V& frequency, double derivative) {
  const V steady = product_in_turns(time, frequency);
  if (derivative == 0) return steady;
  const V cycles = time * frequency;
  return wrapped(steady - wrapped(cycles * cycles * (derivative / 2)));
}

/// A point's phase along a regular grid: start + k·step + k²·bend, k trials on.
struct PhaseRamp {
  Turns start;
  Turns step;
  Turns bend;

  /// With k counted from `trial`.
  EPICYCLE_INLINE static PhaseRamp from(double time, const Axis& axis, std::int64_t trial,
                                        double derivative) {
    const Turns step = precise_product(time, axis.step);
    const Turns start = precise_product(time, axis.start) + trial * step;
    if (derivative == 0) return {start, step, 0};
    const double cycles = time * axis.frequency(trial);
    const double stride = time * axis.step;
    return {start - to_fixed_point(wrapped(derivative * cycles * cycles / 2)),
            step - to_fixed_point(wrapped(derivative * cycles * stride)),
            to_fixed_point(wrapped(-derivative * stride * stride / 2))};
  }

  [[nodiscard]] EPICYCLE_INLINE Turns at(std::uint32_t k) const {
    return start + k * (step + k * bend);
  }

  [[nodiscard]] EPICYCLE_INLINE Turns slope(std::uint32_t k) const { return step + k * (2 * bend); }
};

}  // namespace epicycle::periods
