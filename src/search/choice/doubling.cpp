#include "search/choice/doubling.hpp"

#include <numeric>

#include "runtime/turns.hpp"

namespace epicycle::periods {
namespace {

/// The logarithm of the odds of half an orbit against one pulsation or rotation, at a cycle of so
/// many days. Contact binaries crowd at orbits of 0.22 to 0.45 days, between δ Scuti and RRc stars.
constexpr std::pair<double, double> kOddsByPeriod[] = {
    {0.06, -2.5}, {0.1, 1}, {0.12, 2.3}, {0.2, 2.3}, {0.26, -1.5}, {0.6, -3}, {20, -3}, {60, -6}};

double odds_at(double period) {
  const auto* above =
      std::ranges::upper_bound(kOddsByPeriod, period, {}, &std::pair<double, double>::first);
  if (above == std::begin(kOddsByPeriod)) return above->second;
  const auto* below = above - 1;
  if (above == std::end(kOddsByPeriod)) return below->second;
  return std::lerp(below->second, above->second,
                   std::log(period / below->first) / std::log(above->first / below->first));
}

/// Where a kind of star lies in skew and asymmetry, and how widely.
struct Kind {
  double share;
  double skew;
  double skew_spread;
  double asymmetry;
  double asymmetry_spread;

  [[nodiscard]] double density(double at_skew, const Profile& profile) const {
    const auto normal = [&](double distance, double spread) {
      const double width = std::hypot(spread, profile.error);
      return std::exp(-std::pow(distance / width, 2) / 2) / width;
    };
    return share * normal(at_skew - skew, skew_spread) *
           normal(std::abs(profile.asymmetry) - asymmetry, asymmetry_spread);
  }
};

constexpr Kind kContact{0.7, 0.4, 0.17, 0, 0.08};
constexpr Kind kDetached{0.3, 1.2, 0.45, 0, 0.1};
constexpr Kind kSinusoid{0.3, 0, 0.02, 0, 0.02};
constexpr Kind kPulsator{0.7, -0.1, 0.5, 0.5, 0.5};

/// Values that are not known to be magnitudes are presumed so, if they could be.
bool looks_like_magnitudes(const Star& star) {
  return star.scale == Scale::magnitudes || (star.scale == Scale::unknown && star.level > 3);
}

/// For a lone eclipse. NaN if the values have no known scale.
double magnitudes_in(const Star& star, double depth) {
  if (looks_like_magnitudes(star)) return depth * star.unit;
  return star.scale == Scale::flux && star.level > 0
             ? -2.5 * std::log10(std::max(1 - depth * star.unit / star.level, 1e-9))
             : kNaN;
}

/// The weighted sum of the residuals, with outliers drawn in, times the phasor at twice the
/// frequency.
Complex<double> along_second_harmonic(const Sample& sample, const Model& model) {
  constexpr double kMostPull = 3;
  const std::vector<double> pulls = pulls_of(sample, model, kMostPull);
  std::vector<double> factors(pulls.size());
  sample.each_point([&](std::size_t band, int place) {
    factors[place] = model.bands[band].gain / model.bands[band].noise *
                     std::sqrt(sample.weight[place]) * sample.share[place] * pulls[place];
  });
  return EPICYCLE_FOR_HOST_ISA(exported_phasor_sum(sample, factors, 2 * model.frequency));
}

}  // namespace

Profile::Profile(const Sample& sample, const Model& model) {
  double information = 0;
  for (std::size_t band = 0; band < sample.bands.size(); ++band) {
    const int begin = sample.bands[band].begin;
    const double* weight = &sample.weight[begin];
    information +=
        std::pow(model.bands[band].gain / model.bands[band].noise, 2) *
        std::transform_reduce(weight, weight + sample.bands[band].size, &sample.share[begin], 0.0);
  }
  // A sinusoid's second harmonic has not paid for itself, but what was seen of it counts here.
  Model whole = model;
  if (model.eclipses == 0 && model.harmonics == 1)
    whole.harmonic[whole.harmonics++] =
        scaled(along_second_harmonic(sample, model), 2 / information);

  const int steps = model.eclipses > 0
                        ? 4 * static_cast<int>(std::clamp(1 / model.half_width, 16.0, 1024.0))
                        : 64;
  std::vector<double> cycle = EPICYCLE_FOR_HOST_ISA(exported_cycle(whole, steps));
  const double each = 1.0 / steps;
  const double mean = std::reduce(cycle.begin(), cycle.end()) * each;
  for (double& value : cycle) value -= mean;
  const auto at = [&](std::ptrdiff_t step) { return cycle[step < steps ? step : step - steps]; };
  double squares = 1e-100;  // A fit to noise can be flat, and this is raised to the power 1.5.
  double odd = 0;
  double cubes = 0;
  for (int k = 0; k < steps; ++k) {
    squares += cycle[k] * cycle[k] * each;
    odd += std::pow(cycle[k] - at(k + steps / 2), 2) * (each / 4);
    cubes += cycle[k] * cycle[k] * cycle[k] * each;
  }
  const auto [least, greatest] = std::ranges::minmax_element(cycle);
  amplitude = *greatest - *least;
  odd_share = odd / squares;
  skew = cubes / std::pow(squares, 1.5);
  const std::ptrdiff_t deepest = (skew > 0 ? greatest : least) - cycle.begin();
  opposite =
      std::copysign(1, skew) *
      (at(deepest + steps / 2) - (at(deepest + steps / 4) + at(deepest + 3 * steps / 4)) / 2) /
      amplitude;

  // For harmonics c1 and c2, skew + i asymmetry is about 2.1 c2 / |c1|, turned by twice c1's phase.
  Complex<double> first{};
  Complex<double> second{};
  const Complex<double> step = phasor(each);
  Complex<double> turned{1, 0};
  for (int k = 0; k < steps; ++k, turned = turned * step) {
    first = first + scaled(turned, cycle[k] * each);
    second = second + scaled(turned * turned, cycle[k] * each);
  }
  asymmetry = 6 * (second * conjugate(first * first)).im / std::pow(squares, 1.5);
  error = 2.5 / std::sqrt(information * squares);
}

double doubling_odds(const Star& star, const Model& model, const Profile& profile) {
  constexpr double kSure = 5;
  constexpr double kSecondary = 0.04;
  constexpr double kWellMeasured = 0.1;
  constexpr double kEclipseSkew = 1;
  constexpr double kNarrowSkew = 2.4;
  // Twins lose at most half their light. A shallower dip than this is more often a planet's.
  constexpr double kDeepestTwins = 0.8;
  constexpr double kShallowestTwins = 0.1;
  constexpr double kDeepestDwarf = 0.25;  // A red dwarf can make one this deep, and show no other.

  const bool oriented = star.scale == Scale::flux || looks_like_magnitudes(star);
  const double skew = oriented ? profile.skew : std::abs(profile.skew);
  if (profile.opposite > kSecondary || (model.eclipses == 2 && has_narrow_eclipse(model)))
    return -kSure;
  if (star.scale != Scale::unknown && skew < -kEclipseSkew) return -kSure;  // An outburst.
  if (std::abs(profile.skew) > kEclipseSkew && model.eclipses > 0 &&
      (skew > 0 || has_narrow_eclipse(model))) {
    const double depth = magnitudes_in(star, profile.amplitude);
    if (depth > kDeepestTwins || depth < kShallowestTwins) return -kSure;
    // Stars so close that an eclipse is wide would show a secondary, or their tides.
    if (skew > 0 && skew < kNarrowSkew && depth > 0) return 1.5;
    // So would most that eclipse each other this deeply, if the noise were not hiding it.
    return depth > kDeepestDwarf && profile.error < kWellMeasured ? 1 : -0.5;
  }
  const double binary = kContact.density(skew, profile) + kDetached.density(skew, profile);
  const double single = kSinusoid.density(skew, profile) + kPulsator.density(skew, profile);
  constexpr double kUnlikeAny = 1e-3;
  return odds_at(1 / model.frequency) + std::log((binary + kUnlikeAny) / (single + kUnlikeAny));
}

}  // namespace epicycle::periods
