// The steps that treat each element alone, for runtime/each.hpp.
#pragma once

#include "nufft/geometry.hpp"
#include "nufft/kernel.hpp"
#include "runtime/wide.hpp"

namespace epicycle::nufft {

template <class From, class To>
struct Convert {
  const From* in;
  Complex<To>* out;

  EPICYCLE_INLINE void operator()(std::int64_t i) const {
    if constexpr (std::is_arithmetic_v<From>) {
      out[i] = {in[i], 0};
    } else {
      out[i] = {static_cast<To>(in[i].re), static_cast<To>(in[i].im)};
    }
  }
};

/// Each run of `period` values times the factors, or their conjugates if `sign` is -1.
template <class T>
struct Modulate {
  const Complex<T>* in;
  const Complex<T>* factors;
  Complex<T>* out;
  std::int64_t period;
  T sign;

  EPICYCLE_INLINE void operator()(std::int64_t i) const {
    const Complex<T> factor = factors[i < period ? i : i % period];
    out[i] = in[i] * Complex<T>{factor.re, sign * factor.im};
  }
};

/// Modes::factors, along an axis of `cells`.
template <class T>
struct Deconvolution {
  KaiserBessel window;
  double per_cell;
  T* factors;

  EPICYCLE_INLINE void operator()(std::int64_t k) const {
    factors[k] = static_cast<T>(1 / window.transform(static_cast<double>(k) * per_cell));
  }
};

/// One side of a type 3: each point about its centre, as a position on a grid and a factor.
template <class T>
struct Rescale {
  Coordinates points;
  double centre[kMostDimensions];
  Wide position_per_unit[kMostDimensions];  ///< In turns.
  Wide phase_per_unit[kMostDimensions];
  Turns phase_at_centre;
  bool deconvolve;  ///< The position is a frequency, at which the factor also undoes the window.
  KaiserBessel window;
  Turns* positions;
  Complex<T>* factors;  ///< May be null.

  EPICYCLE_INLINE void operator()(std::int64_t point) const {
    Turns phase = phase_at_centre;
    double transform = 1;
    for (int axis = 0; axis < points.dimensions; ++axis) {
      const Wide x = Wide::difference(points.value(point, axis), centre[axis]);
      positions[point * points.dimensions + axis] = turns_in_product(x, position_per_unit[axis]);
      if (phase_per_unit[axis].high != 0) phase += turns_in_product(x, phase_per_unit[axis]);
      if (deconvolve) transform *= window.transform(x.high * position_per_unit[axis].high);
    }
    if (factors == nullptr) return;
    const auto rotation = phase == 0 ? Complex<double>{1, 0} : fixed_point_phasor<double>(phase);
    const double size = 1 / transform;
    factors[point] = {static_cast<T>(rotation.re * size), static_cast<T>(rotation.im * size)};
  }
};

}  // namespace epicycle::nufft
