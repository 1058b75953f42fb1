// The elementwise steps of laminography, for runtime/each.hpp. Slices are in the FFT's order.
#pragma once

#include "runtime/turns.hpp"

namespace epicycle::imaging {

EPICYCLE_INLINE int signed_frequency(std::int64_t index, int n) {
  return static_cast<int>(index < (n + 1) / 2 ? index : index - n);
}

/// Where each projection's spectrum cuts the volume's. Always in double, whatever the data are.
struct SliceFrequencies {
  int n;
  Complex<double> tilt;
  const Complex<double>* angles;
  double* frequencies;

  EPICYCLE_INLINE void operator()(std::int64_t i) const {
    const Complex<double> angle = angles[i / n / n];
    const double v = static_cast<double>(signed_frequency(i / n % n, n)) / n;
    const double h = static_cast<double>(signed_frequency(i % n, n)) / n;
    frequencies[3 * i] = v * tilt.im;
    frequencies[3 * i + 1] = v * angle.re * tilt.re - h * angle.im;
    frequencies[3 * i + 2] = v * angle.im * tilt.re + h * angle.re;
  }
};

/// Scales slices, and turns them so that their FFTs come out centred; with `sign` -1, back again.
template <class T>
struct CentreSlices {
  int n;
  const Complex<T>* ramp;
  T sign;
  T scale;
  Complex<T>* slices;

  EPICYCLE_INLINE void operator()(std::int64_t i) const {
    const auto index = static_cast<unsigned>(i);  // A plan has under 2^31 points.
    const Complex<T> turn = ramp[index / n % n] * ramp[index % n];
    slices[i] = slices[i] * Complex<T>{turn.re * scale, turn.im * (scale * sign)};
  }
};

/// Leaves model - data in `model`, and sums its squares in a fixed order.
template <class T>
struct Misfit {
  std::int64_t count;
  std::int64_t run;     ///< Elements for each sum...
  std::int64_t first;   ///< ...the step between sums' first elements...
  std::int64_t stride;  ///< ...and between one sum's.
  const Complex<T>* data;
  Complex<T>* model;
  double* sums;

  EPICYCLE_INLINE void operator()(std::int64_t part) const {
    double sum = 0;
    for (std::int64_t k = 0, i = part * first; k < run && i < count; ++k, i += stride) {
      const Complex<T> gap = model[i] = model[i] - data[i];
      sum += double{gap.re} * gap.re + double{gap.im} * gap.im;
    }
    sums[part] = sum;
  }
};

}  // namespace epicycle::imaging
