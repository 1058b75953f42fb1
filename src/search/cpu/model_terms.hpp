// A Model's terms, with a point in each lane.
#pragma once

#include "runtime/cpu/simd.hpp"
#include "runtime/turns.hpp"
#include "search/choice/model.hpp"

namespace epicycle::EPICYCLE_ISA {

/// The columns of a fit, in order. The harmonics come last, so that any number of them can be kept.
struct TermPlaces {
  static constexpr int kTrend = 0;
  static constexpr int kFrequency = 2;
  static constexpr int kPerEclipse = 3;  ///< Its two depths, and its phase.
  static constexpr int kMost = 16 + 2 * periods::Model::kMostHarmonics;

  TermPlaces(const periods::Model& model, int harmonic_count)
      : eclipses(kFrequency + (model.frequency > 0 ? 1 : 0)),
        width(eclipses + kPerEclipse * model.eclipses),
        alternation(width + (model.eclipses > 0 ? 1 : 0)),
        harmonics(alternation + (!model.alternates    ? 0
                                 : model.eclipses > 0 ? 5
                                                      : 4)),
        count(harmonics + 2 * harmonic_count) {}

  int eclipses;
  int width;
  int alternation;
  int harmonics;
  int count;
};

struct Shape {
  Vector<double> value;
  Vector<double> eclipsed;  ///< The eclipses' part of it.
};

/// Calls put(place, column) for each column: a linear term, or the derivative of the value by the
/// frequency, an eclipse's phase or the logarithm of the width.
template <class Put>
EPICYCLE_INLINE Shape terms_at(const periods::Model& model, const TermPlaces& places,
                               double per_baseline, const Vector<double>& time, Put put) {
  using V = Vector<double>;
  const V x = time * (2 * per_baseline);
  const V bend = 1.5 * x * x - 0.5;
  put(TermPlaces::kTrend, x);
  put(TermPlaces::kTrend + 1, bend);
  Shape shape{model.trend[0] * x + model.trend[1] * bend, {}};
  if (model.frequency == 0) return shape;

  const V turns = time * model.frequency;
  V slope{};
  V by_width{};
  const double per_width = 1 / model.half_width;
  for (int k = 0; k < model.eclipses; ++k) {
    const auto& [phase, pointed, blunt] = model.eclipse[k];
    const V distance = wrapped(turns - phase) * per_width;
    const V square = smaller(distance * distance, splat<V>(1));
    const V near = 1 - square;
    const V nearer = 1 - square * square;
    const V rise = -4 * distance * (pointed * near + 2 * blunt * nearer * square);
    const int place = places.eclipses + TermPlaces::kPerEclipse * k;
    put(place, near * near);
    put(place + 1, nearer * nearer);
    put(place + 2, -rise * per_width);
    shape.eclipsed += pointed * near * near + blunt * nearer * nearer;
    slope += rise * per_width;
    by_width -= rise * distance;
    if (k > 0 || !model.alternates) continue;
    const V cycle = wrapped((turns - phase) / 2);
    const V odd = (cycle * cycle < 1.0 / 16 ? near : -near) * nearer;
    put(places.alternation + 4, odd);
    shape.value += model.alternation[4] * odd;
  }
  if (model.eclipses > 0) put(places.width, by_width);
  shape.value += shape.eclipsed;

  const Complex<V> step = phasor(wrapped(turns));
  if (model.alternates) {
    Complex<V> half = phasor(wrapped(turns / 2));
    for (int k = 0; k < 4; k += 2, half = half * step) {
      put(places.alternation + k, half.re);
      put(places.alternation + k + 1, half.im);
      shape.value += model.alternation[k] * half.re + model.alternation[k + 1] * half.im;
    }
  }
  Complex<V> turned = step;
  for (int k = 0, place = places.harmonics; place < places.count;
       ++k, place += 2, turned = turned * step) {
    put(place, turned.re);
    put(place + 1, turned.im);
    const auto [cosine, sine] = model.harmonic[k];
    shape.value += cosine * turned.re + sine * turned.im;
    slope += kTau * (k + 1) * (sine * turned.re - cosine * turned.im);
  }
  put(TermPlaces::kFrequency, slope * time);
  return shape;
}

}  // namespace epicycle::EPICYCLE_ISA
