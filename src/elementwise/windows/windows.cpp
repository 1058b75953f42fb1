#include "epicycle/windows.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "elementwise/windows/formulas.hpp"
#include "epicycle/nufft.hpp"
#include "runtime/each.hpp"

namespace epicycle::windows {
namespace {

using Numbers = std::vector<double>;

constexpr const char* kCaller = "window";
constexpr double kSecondsPerPoint = 1e-9;

void check(Kind kind, std::span<const double> p) {
  constexpr std::pair<Kind, int> kCounts[] = {{Kind::chebwin, 1},
                                              {Kind::exponential, 2},
                                              {Kind::gaussian, 1},
                                              {Kind::general_gaussian, 2},
                                              {Kind::general_hamming, 1},
                                              {Kind::kaiser, 1},
                                              {Kind::kaiser_bessel_derived, 1},
                                              {Kind::taylor, 3},
                                              {Kind::tukey, 1}};
  const auto* listed = std::ranges::find(kCounts, kind, &std::pair<Kind, int>::first);
  const int count = listed == std::end(kCounts) ? 0 : listed->second;
  require(kind == Kind::general_cosine || std::ssize(p) == count, kCaller, ": this one takes ",
          count, " parameters, not ", p.size());
  for (const double value : p.subspan(kind == Kind::exponential ? 1 : 0))
    require(std::isfinite(value), kCaller, ": a parameter is NaN or infinite");
  const bool has_width =
      kind == Kind::exponential || kind == Kind::gaussian || kind == Kind::general_gaussian;
  require(!has_width || p.back() != 0, kCaller, ": the width must not be 0");
}

/// I0(β √s) / I0(β) in powers of s, an even number of them. They are found by their logarithms,
/// since I0 itself soon overflows.
Numbers kaiser_series(double beta) {
  constexpr double kNegligible = 45;
  require(std::abs(beta) <= 1e4, kCaller, ": beta must be at most 10000, not ", beta);
  Numbers a{0};
  double most = 0;
  while (a.size() % 2 == 1 || a.back() > most - kNegligible) {
    a.push_back(a.back() + 2 * std::log(std::abs(beta) / 2 / static_cast<double>(a.size())));
    most = std::max(most, a.back());
  }
  for (double& term : a) term = std::exp(term - most);
  const double sum = std::accumulate(a.begin(), a.end(), 0.0);
  for (double& term : a) term /= sum;
  return a;
}

/// From Carrara, Goodman and Majewski 1995, as SciPy gives it.
Numbers taylor_series(double lobes, double level, bool normalised) {
  require(lobes >= 1 && lobes <= 1e4 && lobes == std::floor(lobes) && level >= 0, kCaller,
          ": nbar must be a whole number from 1 to 10000, and sll not negative");
  const double a = std::pow(std::acosh(std::pow(10, level / 20)) / std::numbers::pi, 2);
  const double stretch = lobes * lobes / (a + std::pow(lobes - 0.5, 2));
  Numbers series{1};
  for (int m = 1; m < lobes; ++m) {
    double term = m % 2 == 1 ? 1 : -1;
    for (int j = 1; j < lobes; ++j) {
      term *= (1 - m * m / stretch / (a + std::pow(j - 0.5, 2))) /
              (j == m ? 1 : 1 - 1.0 * m * m / j / j);
    }
    series.push_back(term);
  }
  const double middle = normalised ? std::accumulate(series.begin(), series.end(), 0.0) : 1;
  for (double& term : series) term /= middle;
  return series;
}

class Designer {
 public:
  struct Design {
    Formula formula;
    double unit;  ///< In points.
  };

  Designer(Call& call, std::int64_t length, const Execution& execution)
      : call_(call), length_(length), execution_(execution) {}

  Design design(Kind kind, std::span<const double> p) {
    const auto length = static_cast<double>(length_);
    const double half = (length - 1) / 2;
    switch (kind) {
      case Kind::barthann:
        return {cosines({0.62, 0.38}, 0.48), 2 * half};
      case Kind::bartlett:
        return {Ramp{}, half};
      case Kind::blackman:
        return {cosines({0.42, 0.5, 0.08}), 2 * half};
      case Kind::blackmanharris:
        return {cosines({0.35875, 0.48829, 0.14128, 0.01168}), 2 * half};
      case Kind::bohman:
        return {Bohman{}, half};
      case Kind::boxcar:
        return {Ramp{}, kInfinity};
      case Kind::chebwin:
        return {chebyshev(p[0]), 1};
      case Kind::cosine:
        return {cosines({0, 1}), 2 * length};
      case Kind::exponential:
        return {Decay{1 / p[1], 1}, 1};
      case Kind::flattop:
        return {cosines({0.21557895, 0.41663158, 0.277263158, 0.083578947, 0.006947368}), 2 * half};
      case Kind::gaussian:
        return {Decay{0.5, 2}, std::abs(p[0])};
      case Kind::general_cosine:
        return {cosines({p.begin(), p.end()}), 2 * half};
      case Kind::general_gaussian:
        return {Decay{0.5, 2 * p[0]}, std::abs(p[1])};
      case Kind::general_hamming:
        return {cosines({p[0], 1 - p[0]}), 2 * half};
      case Kind::hamming:
        return {cosines({0.54, 0.46}), 2 * half};
      case Kind::hann:
        return {cosines({0.5, 0.5}), 2 * half};
      case Kind::lanczos:
        return {Sinc{}, half};
      case Kind::nuttall:
        return {cosines({0.3635819, 0.4891775, 0.1365995, 0.0106411}), 2 * half};
      case Kind::parzen:
        return {Parzen{half / length}, length / 2};
      case Kind::taylor:
        return {cosines(taylor_series(p[0], p[1], p[2] != 0)), length};
      case Kind::triang:
        return {Ramp{}, std::ceil(length / 2)};
      case Kind::tukey:
        return {Tukey{1 - std::clamp(p[0], 0.0, 1.0), 0.5 / std::min(p[0], 1.0)}, half};
      default:
        return {kaiser(p[0]), half};
    }
  }

  Series kaiser(double beta) {
    const double* a = on_device(kaiser_series(beta));
    return {a, static_cast<int>(numbers_.size())};
  }

 private:
  const double* on_device(Numbers numbers) {
    numbers_ = std::move(numbers);
    return call_.in(View<const double>(numbers_));
  }

  Cosines cosines(Numbers coefficients, double slope = 0) {
    const double* a = on_device(std::move(coefficients));
    return {a, static_cast<int>(numbers_.size()), slope};
  }

  Table chebyshev(double attenuation) {
    using Pair = std::complex<double>;
    const double stretch = std::cosh(std::acosh(std::pow(10, std::abs(attenuation) / 20)) /
                                     static_cast<double>(length_ - 1));
    const auto cycles = call_.allocate<double>(length_);
    const auto strengths = call_.allocate<Complex<double>>(length_);
    table_ = call_.allocate<Complex<double>>(length_);
    each(call_, length_, ChebyshevSpectrum{length_, stretch, cycles.get(), strengths.get()});
    const int gpu = call_.gpu();
    nufft::type1<double>(
        {.coordinates = View<const double>(cycles.get(), length_, gpu), .in_cycles = true},
        View<const Pair>(reinterpret_cast<Pair*>(strengths.get()), length_, gpu), {length_},
        View(reinterpret_cast<Pair*>(table_.get()), length_, gpu),
        {.eps = nufft::kSmallestEps<double>, .execution = execution_});
    return {table_.get(), length_};
  }

  Call& call_;
  std::int64_t length_;
  const Execution& execution_;
  Numbers numbers_;
  Memory<Complex<double>> table_;
};

template <class T>
void evaluate(Call& call, const Formula& formula, const Fill<T>& fill) {
  if constexpr (kWithCuda) {
    if (call.on_gpu()) return fill_on_gpu(call, formula, fill);
  }
  EPICYCLE_FOR_HOST_ISA(exported_fill(call, formula, fill));
}

template <class T>
void derive(Call& call, const Series& kaiser, View<T> out) {
  RunningKaiser<T> step{kaiser, out.size / 2, nullptr, 0, nullptr};
  Numbers sums(ceil_div(step.half + 1, RunningKaiser<T>::kStretch));
  const auto on_device = call.allocate<double>(std::ssize(sums));
  step.sums = on_device.get();
  each(call, std::ssize(sums), step);
  call.copy(sums.data(), step.sums, sums.size() * sizeof(double), true);
  for (double& sum : sums) step.total += std::exchange(sum, step.total);
  call.copy(step.sums, sums.data(), sums.size() * sizeof(double), true);
  step.out = out.data;
  each(call, std::ssize(sums), step);
}

}  // namespace

template <class T>
void fill(View<T> out, Kind kind, std::span<const double> parameters, bool symmetric,
          const Execution& execution) {
  check(kind, parameters);
  const bool derived = kind == Kind::kaiser_bessel_derived;
  const bool off_centre = kind == Kind::exponential && !std::isnan(parameters[0]);
  require(!derived || (symmetric && out.size % 2 == 0), kCaller,
          ": kaiser_bessel_derived is symmetric, and of even length");
  require(!(off_centre && symmetric), kCaller,
          ": a symmetric exponential window cannot be given a centre");
  if (out.size == 0) return;

  Call call(kCaller, gpu_for(kCaller, execution.device, {out.gpu}), execution,
            kSecondsPerPoint * out.size);
  const View<T> target(call.out(out), out.size, call.gpu());
  const std::int64_t length = out.size + (symmetric ? 0 : 1);
  Designer designer(call, length, execution);
  if (derived) {
    derive(call, designer.kaiser(parameters[0]), target);
  } else {
    const auto [formula, unit] = designer.design(out.size == 1 ? Kind::boxcar : kind, parameters);
    const double middle = off_centre ? parameters[0] : static_cast<double>(length - 1) / 2;
    evaluate<T>(call, formula,
                {middle, unit, 1 / unit, off_centre ? out.size : ceil_div(length, 2),
                 off_centre ? -1 : length - 1, target});
  }
  call.finish();
}

template void fill(View<float>, Kind, std::span<const double>, bool, const Execution&);
template void fill(View<double>, Kind, std::span<const double>, bool, const Execution&);

}  // namespace epicycle::windows
