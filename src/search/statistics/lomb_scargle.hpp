// Lomb-Scargle power: the share of Σ w y² that a sinusoid explains, with an offset for each band.
//
// With φ a point's phase, it follows from the sums of w·y·e^iφ, of w·e^2iφ, and of w·e^iφ per band.
#pragma once

#include <cmath>
#include <limits>

#include "search/phase.hpp"
#include "search/task.hpp"

namespace epicycle::periods {

/// The weighted covariance of cos φ and sin φ: the normal matrix of the fit.
template <class V>
struct Covariance {
  V cc;
  V ss;
  V cs;

  /// Before any offset is fitted, from Σ w·e^2iφ.
  EPICYCLE_INLINE static Covariance from_double_phase(const Complex<V>& sum) {
    constexpr Scalar<V> kHalf = 0.5;
    return {kHalf + kHalf * sum.re, kHalf - kHalf * sum.re, kHalf * sum.im};
  }

  /// Fits one band's offset, given its Σ w·e^iφ.
  EPICYCLE_INLINE void remove_offset(const Complex<V>& sum, Scalar<V> inverse_weight) {
    const Complex<V> mean = scaled(sum, inverse_weight);
    cc -= sum.re * mean.re;
    ss -= sum.im * mean.im;
    cs -= sum.re * mean.im;
  }

  EPICYCLE_INLINE Covariance operator+(const Covariance& other) const {
    return {cc + other.cc, ss + other.ss, cs + other.cs};
  }

  [[nodiscard]] EPICYCLE_INLINE V determinant() const { return cc * ss - cs * cs; }

  /// The fit's coefficients times the determinant, from Σ w·y·e^iφ.
  [[nodiscard]] EPICYCLE_INLINE Complex<V> adjugate_times(const Complex<V>& y) const {
    return {ss * y.re - cs * y.im, cc * y.im - cs * y.re};
  }
};

template <class V>
EPICYCLE_INLINE V dot(const Complex<V>& a, const Complex<V>& b) {
  return a.re * b.re + a.im * b.im;
}

/// The power, and a bound on its error if no sum is off by more than ε.
///
/// That moves the covariance by up to 2.5 ε. With x the fit's coefficients, the power then moves by
/// up to ε (2|x| + 2.5|x|²), and 2|x| <= 1/2 + 2|x|² spares a root. Higher orders matter as the
/// move nears the covariance's smaller eigenvalue, which is at least its determinant over its
/// trace. Cramer's rule adds rounding of its own, in proportion to the power and the condition.
template <class V>
EPICYCLE_INLINE Estimate<V> lomb_scargle_estimate(const Covariance<V>& covariance,
                                                  const Complex<V>& y, const V& epsilon) {
  using T = Scalar<V>;
  constexpr T kHalf = 0.5;
  constexpr T kSolving = 2 * std::numeric_limits<T>::epsilon();
  const V determinant = covariance.determinant();
  const V inverse = reciprocal(determinant);
  const V trace = covariance.cc + covariance.ss;
  const Complex<V> x = scaled(covariance.adjugate_times(y), inverse);
  const V power = saturated(dot(x, y));
  const V condition = trace * inverse;
  const V higher_orders = 1 + (10 * epsilon) * condition;
  const V error = (kHalf * epsilon + (T{4.5} * epsilon) * dot(x, x)) * higher_orders +
                  (kSolving * power) * condition;
  // One comparison, since GCC 12 takes AVX-512 masks apart to combine two.
  const auto sound = smaller(determinant - (5 * epsilon) * trace, trace) > T{0};
  return {power, sound ? error : splat<V>(kInfinity)};
}

struct SinusoidSums {
  Covariance<double> covariance;
  Complex<double> y;
  Complex<double> mean;  ///< Times the weight.

  EPICYCLE_INLINE void add(const SinusoidSums& other) {
    covariance = covariance + other.covariance;
    y = y + other.y;
  }
};

/// The float64 power at one frequency. `Points` shares a curve's points out in whatever way suits
/// the device: see points.hpp.
template <class Points>
class ExactLombScargle {
 public:
  EPICYCLE_INLINE ExactLombScargle(const Points& points, const Task& task, double frequency)
      : points_(points), task_(task), frequency_(frequency) {}

  [[nodiscard]] EPICYCLE_INLINE Exact power() const {
    return power([this](int band) { return sums(band, [](const auto& z) { return z; }); });
  }

  /// Where sums_of(band) has a quicker way to the sums.
  template <class SumsOf>
  [[nodiscard]] EPICYCLE_INLINE Exact power(const SumsOf& sums_of) const {
    // Below this eigenvalue, subtracting the offsets from plain sums loses more than four digits.
    constexpr double kWellConditioned = 1e-4;
    Fit fit{};
    for (int band = 0; band < task_.curve.band_count; ++band) {
      const Fit part = sums_of(band);
      fit.add(part);
      if (task_.statistic.fit_mean) {
        fit.covariance.remove_offset(part.mean, 1 / task_.curve.bands[band].weight);
      }
    }
    const Covariance<double>& covariance = fit.covariance;
    const double trace = covariance.cc + covariance.ss;
    const bool sound =
        trace > kWellConditioned && covariance.determinant() > kWellConditioned * trace;
    const Exact found =
        sound
            ? Exact{dot(covariance.adjugate_times(fit.y), fit.y) / covariance.determinant(), false}
            : orthogonal_power(covariance);
    return {clamped(found.score, 0, 1), found.fragile};
  }

 private:
  using V = typename Points::Value;
  using Fit = SinusoidSums;

  /// One band's sums, with the columns cos φ + i sin φ passed through `columns`.
  template <class Columns>
  [[nodiscard]] EPICYCLE_INLINE Fit sums(int band, Columns columns) const {
    const V frequency = splat<V>(frequency_);
    const double derivative = task_.derivative;
    const Curve& curve = task_.curve;
    V sum[7] = {};
    points_.each(curve.band_begin(band), curve.bands[band].end, [&](const auto& point) {
      const Complex<V> z = columns(phasor(phase_of(point.of(curve.time), frequency, derivative)));
      const Complex<V> weighted = scaled(z, point.weight(curve));
      const V value = point.of(curve.value);
      sum[0] += weighted.re * z.re;
      sum[1] += weighted.im * z.im;
      sum[2] += weighted.re * z.im;
      sum[3] += weighted.re * value;
      sum[4] += weighted.im * value;
      sum[5] += weighted.re;
      sum[6] += weighted.im;
    });
    double total[7];
    for (int i = 0; i < 7; ++i) total[i] = points_.total(sum[i]);
    return {{total[0], total[1], total[2]}, {total[3], total[4]}, {total[5], total[6]}};
  }

  /// The power when the columns are nearly constant or nearly parallel. They are centred and turned
  /// to their principal axes point by point, before anything is squared, so no digits cancel.
  [[nodiscard]] EPICYCLE_RARE Exact orthogonal_power(const Covariance<double>& rough) const {
    // Directions under 1e-10 of the design's largest singular value, about √2, carry only rounding.
    constexpr double kNegligible = 2e-20;
    constexpr double kFragile = 1e-12;  // Rounding moves the power by 1e-16 over the root of this.
    Fit fit{rough, {}, {}};
    Complex<double> turn{1, 0};
    // The first round's axes are arbitrary if the rough covariance is all rounding.
    for (int round = 0; round < 2; ++round) {
      const auto [cc, ss, cs] = fit.covariance;
      turn = turn * phasor(-std::atan2(2 * cs, cc - ss) / (2 * kTau));
      fit = {};
      for (int band = 0; band < task_.curve.band_count; ++band) {
        const double share = task_.statistic.fit_mean ? 1 / task_.curve.bands[band].weight : 0;
        const Complex<double> mean =
            scaled(sums(band, [](const auto& z) { return z; }).mean, share);
        fit.add(sums(band, [&](const Complex<V>& z) {
          return Complex<V>{z.re - mean.re, z.im - mean.im} * turn;
        }));
      }
    }
    const auto [major, minor, cross] = fit.covariance;
    if (major < kNegligible) return {0, true};
    const double rest = minor - cross * cross / major;
    const double y_rest = fit.y.im - fit.y.re * cross / major;
    return {fit.y.re * fit.y.re / major + (rest < kNegligible ? 0 : y_rest * y_rest / rest),
            rest < kFragile};
  }

  const Points& points_;
  const Task& task_;
  double frequency_;
};

/// The standard power in another normalisation.
EPICYCLE_INLINE double normalized(double power, Normalization normalization, double chi2) {
  switch (normalization) {
    case Normalization::model:
      return power / (1 - power);
    case Normalization::log:
      return -std::log1p(-power);
    case Normalization::psd:
      return power * chi2 / 2;
    default:
      return power;
  }
}

}  // namespace epicycle::periods
