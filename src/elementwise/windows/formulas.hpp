// The shapes that the windows are made of. Each is a function of a point's distance from the
// middle, in a unit of its own. U is a double or a vector of them, and V is what the value is
// computed in.
#pragma once

#include <variant>

#include "runtime/call.hpp"
#include "runtime/host.hpp"
#include "runtime/logarithm.hpp"
#include "runtime/turns.hpp"

namespace epicycle::windows {

/// For 0 <= turns <= 1/2. The second quarter mirrors the first, so that half a turn is exactly -1.
template <class V, class U>
EPICYCLE_INLINE Complex<V> circle(const U& turns) {
  const Complex<V> z = phasor(converted<V>(smaller(turns, 0.5 - turns)));
  return {turns > 0.25 ? -z.re : z.re, z.im};
}

/// 2^x, to a few units of rounding. Unlike std::exp2, it vectorises.
template <class U>
EPICYCLE_INLINE U binary_exponential(const U& x) {
  constexpr int kBias = 1023;
  constexpr int kTerms = 13;
  const U within = clamped(x, -kBias, kBias + 1);  // These ends give 0 and infinity.
  const U rest = wrapped(within) * std::numbers::ln2;
  U series = splat<U>(1);
  EPICYCLE_UNROLL
  for (int n = kTerms; n > 0; --n) series = 1 + series * (rest * (1.0 / n));
  return series * bit_cast<U>((bit_cast<Bits<U>>(within + kRounder) + kBias) << 52);
}

/// Σ_k a[k] cos(2π k u), less `slope` times u.
struct Cosines {
  const double* a;
  int count;
  double slope = 0;

  template <class V, class U>
  [[nodiscard]] EPICYCLE_INLINE V at(const U& u) const {
    const Complex<V> step = count > 1 ? circle<V>(u) : Complex<V>{};
    Complex<V> turned{splat<V>(1), V{}};
    V sum = converted<V>(-slope * u);
    for (int k = 0; k < count; ++k, turned = turned * step)
      sum += static_cast<Scalar<V>>(a[k]) * turned.re;
    return sum;
  }
};

struct Ramp {
  template <class V, class U>
  [[nodiscard]] EPICYCLE_INLINE V at(const U& u) const {
    return converted<V>(1 - u);
  }
};

/// From the end, where the value is then exactly 0.
struct Bohman {
  template <class V, class U>
  [[nodiscard]] EPICYCLE_INLINE V at(const U& u) const {
    const Complex<V> z = circle<V>((1 - u) / 2);
    return z.im * std::numbers::inv_pi_v<Scalar<V>> - converted<V>(1 - u) * z.re;
  }
};

struct Sinc {
  template <class V, class U>
  [[nodiscard]] EPICYCLE_INLINE V at(const U& u) const {
    return u == 0 ? splat<V>(1) : circle<V>(u / 2).im / converted<V>(std::numbers::pi * u);
  }
};

struct Parzen {
  double knee;

  template <class V, class U>
  [[nodiscard]] EPICYCLE_INLINE V at(const U& u) const {
    return converted<V>(u <= knee ? 1 - 6 * u * u * (1 - u) : 2 * (1 - u) * (1 - u) * (1 - u));
  }
};

/// Flat up to `flat`, and then half a cosine.
struct Tukey {
  double flat;
  double turns_per_unit;

  template <class V, class U>
  [[nodiscard]] EPICYCLE_INLINE V at(const U& u) const {
    return u <= flat ? splat<V>(1) : (1 + circle<V>((u - flat) * turns_per_unit).re) / 2;
  }
};

/// exp(-factor u^power)
struct Decay {
  double factor;
  double power;

  template <class V, class U>
  [[nodiscard]] EPICYCLE_INLINE V at(const U& u) const {
    U raised = power == 1 ? u : u * u;
    if (power != 1 && power != 2) {
      const U logarithm = u == 0 ? splat<U>(-1e300) : binary_logarithm(u);
      raised = binary_exponential(power * logarithm);
    }
    return converted<V>(binary_exponential(-factor * std::numbers::log2e * raised));
  }
};

/// Σ_k a[k] (1 - u²)^k. With the power series of I0, that is Kaiser's window.
struct Series {
  const double* a;
  int count;

  template <class V, class U>
  [[nodiscard]] EPICYCLE_INLINE V at(const U& u) const {
    const U s = (1 - u) * (1 + u);
    U sums[2] = {};  // Of the even and the odd powers, which then overlap.
    for (int k = count - 2; k >= 0; k -= 2) {
      sums[0] = sums[0] * (s * s) + a[k];
      sums[1] = sums[1] * (s * s) + a[k + 1];
    }
    return converted<V>(sums[0] + s * sums[1]);
  }
};

/// The real parts of a window that a transform has made, scaled to a peak of 1. `u` counts points.
struct Table {
  const Complex<double>* values;
  std::int64_t length;

  template <class V, class U>
  [[nodiscard]] EPICYCLE_INLINE V at(U u) const {
    if constexpr (std::is_arithmetic_v<U>) {
      const auto index = static_cast<std::int64_t>(static_cast<double>(length - 1) / 2 - u);
      return static_cast<V>(values[index].re / larger(values[0].re, values[length / 2].re));
    } else {
      for (unsigned lane = 0; lane < sizeof u / sizeof(double); ++lane)
        u[lane] = at<double>(u[lane]);
      return u;
    }
  }
};

using Formula = std::variant<Cosines, Ramp, Bohman, Sinc, Parzen, Tukey, Decay, Series, Table>;

/// Where a formula is evaluated, and where its values go.
template <class T>
struct Fill {
  double middle;
  double unit;
  double per_point;     ///< 1 / unit
  std::int64_t count;   ///< To evaluate.
  std::int64_t mirror;  ///< Point j is also point mirror - j, unless this is negative.
  View<T> out;

  /// The ends are exactly 1.
  template <class U>
  [[nodiscard]] EPICYCLE_INLINE U distance_of(const U& j) const {
    const U points = larger(middle - j, j - middle);
    return points == unit ? splat<U>(1) : points * per_point;
  }

  EPICYCLE_INLINE void put(std::int64_t j, T value) const {
    out.data[j] = value;
    if (mirror >= 0 && mirror - j < out.size) out.data[mirror - j] = value;
  }
};

template <class T>
void fill_on_gpu(Call& call, const Formula& formula, const Fill<T>& fill);

/// The spectrum of Dolph and Chebyshev's window, as the points and strengths of a NUFFT.
struct ChebyshevSpectrum {
  std::int64_t length;
  double stretch;
  double* cycles;
  Complex<double>* strengths;

  EPICYCLE_INLINE void operator()(std::int64_t k) const {
    cycles[k] = static_cast<double>(k) / static_cast<double>(length);
    const double cosine = std::cos(std::numbers::pi * cycles[k]);
    const double x = stretch * cosine;
    const auto order = static_cast<double>(length - 1);
    const double sign = x < -1 && length % 2 == 0 ? -1 : 1;
    const double height = std::abs(x) > 1 ? sign * std::cosh(order * std::acosh(std::abs(x)))
                                          : std::cos(order * std::acos(x));
    // The middle of an even length lies between two modes.
    strengths[k] =
        length % 2 == 1
            ? Complex<double>{height, 0}
            : Complex<double>{height * cosine, height * std::sin(std::numbers::pi * cycles[k])};
  }
};

/// Roots of the running sums of a Kaiser window, a stretch to each thread. Without `out`, it only
/// totals each stretch; with it, `sums` must be those of all the stretches before.
template <class T>
struct RunningKaiser {
  static constexpr int kStretch = 256;

  Series kaiser;
  std::int64_t half;
  double* sums;
  double total;
  T* out;

  EPICYCLE_INLINE void operator()(std::int64_t stretch) const {
    const double middle = static_cast<double>(half) / 2;
    double sum = 0;
    for (std::int64_t j = stretch * kStretch; j < smaller((stretch + 1) * kStretch, half + 1);
         ++j) {
      sum += kaiser.at<double>(std::abs(static_cast<double>(j) - middle) / middle);
      if (out != nullptr && j < half)
        out[j] = out[2 * half - 1 - j] = static_cast<T>(std::sqrt((sums[stretch] + sum) / total));
    }
    if (out == nullptr) sums[stretch] = sum;
  }
};

}  // namespace epicycle::windows

EPICYCLE_IN_EVERY_ISA(template <class T> void exported_fill(Call& call,
                                                            const windows::Formula& formula,
                                                            const windows::Fill<T>& fill))
