#include "epicycle/false_alarm.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "runtime/require.hpp"
#include "search/find_peaks.hpp"
#include "search/job.hpp"
#include "search/statistics/statistic.hpp"
#include "search/tails.hpp"

namespace epicycle {
namespace {

using namespace periods;

constexpr int kMostBootstraps = 10'000'000;

enum class Wanted : std::uint8_t { probability, level };

double probability_of(const Tails& tails, FalseAlarm::Kind kind, double score) {
  if (kind == FalseAlarm::Kind::naive) return tails.naive(score);
  return kind == FalseAlarm::Kind::davies ? tails.davies(score) : tails.baluev(score);
}

/// By bisection over the doubles, whose bits are in the same order as their values.
double level_of(const Tails& tails, FalseAlarm::Kind kind, double probability) {
  std::uint64_t low = 0;
  auto high = bit_cast<std::uint64_t>(kInfinity);
  while (high - low > 1) {
    const std::uint64_t middle = low + (high - low) / 2;
    (probability_of(tails, kind, bit_cast<double>(middle)) > probability ? low : high) = middle;
  }
  return bit_cast<double>(high);
}

/// The highest scores of searches in which each point has the value and error of a random one of
/// its band, in order. Empty for a curve that cannot be searched.
std::vector<double> bootstrap_maxima(const Setup& setup, const RawCurve& raw,
                                     const FalseAlarm& how) {
  constexpr int kPointsAtOnce = 1 << 22;
  std::vector<Point> points(raw.size);
  const Sampling sampling =
      clean(raw, setup.options().thin, setup.options().use_errors, points.data());
  if (sampling.baseline == 0) return {};
  points.resize(sampling.points);
  std::vector<double> time;
  std::vector<std::int32_t> band;
  std::vector<std::span<const Point>> peers;
  for (const Point& point : points) {
    time.push_back(point.time);
    band.push_back(point.band);
    peers.emplace_back(std::ranges::equal_range(points, point.band, {}, &Point::band));
  }

  std::mt19937_64 random(how.seed);
  std::vector<double> value(points.size());
  std::vector<double> error(points.size());
  std::vector<double> maxima;
  while (std::ssize(maxima) < how.bootstraps) {
    CurveBuffer batch;
    const auto count = std::min<std::int64_t>(how.bootstraps - std::ssize(maxima),
                                              ceil_div(kPointsAtOnce, sampling.points));
    for (std::int64_t draw = 0; draw < count; ++draw) {
      for (std::size_t i = 0; i < points.size(); ++i) {
        const Point& drawn = peers[i][random() % peers[i].size()];
        value[i] = drawn.value;
        error[i] = drawn.error;
      }
      batch.add(time, value, error, band);
    }
    const Peaks found = find_peaks(setup, batch, setup.options().execution.progress).front();
    if (found.status[0] == Status::too_few_points || found.status[0] == Status::no_trials)
      return {};
    for (const double score : found.score) maxima.push_back(std::isnan(score) ? 0 : score);
  }
  std::ranges::sort(maxima);
  return maxima;
}

double from_maxima(std::span<const double> maxima, Wanted wanted, double given) {
  const auto count = static_cast<double>(maxima.size());
  if (wanted == Wanted::level)
    return maxima[static_cast<std::size_t>(std::min(std::floor((1 - given) * count), count - 1))];
  return static_cast<double>(maxima.end() - std::ranges::lower_bound(maxima, given)) / count;
}

std::vector<double> convert(const char* caller, Wanted wanted, const Curves& curves,
                            std::span<const double> given, const Method& method,
                            const Frequencies& frequencies, Options options,
                            const FalseAlarm& how) {
  const std::int64_t each = std::ssize(given) / std::max<std::int64_t>(curves.size(), 1);
  require(each * curves.size() == std::ssize(given), caller, ": ", given.size(),
          " values cannot be shared among ", curves.size(), " curves");
  for (const double value : given) {
    const bool wrong = value < 0 || (wanted == Wanted::level && value > 1);
    require(!wrong, caller,
            wanted == Wanted::level ? ": a probability must be from 0 to 1, not "
                                    : ": a score must not be negative, not ",
            value);
  }
  options.peaks = 1;
  const Setup setup(caller, {&method, 1}, frequencies, near_to(curves, options),
                    Setup::Purpose::peaks);
  std::vector<double> converted(given.size(), kNaN);
  const auto convert_row = [&](std::int64_t curve, auto formula) {
    for (std::int64_t i = curve * each; i < (curve + 1) * each; ++i) {
      if (!std::isnan(given[i])) converted[i] = formula(given[i]);
    }
  };

  if (how.kind == FalseAlarm::Kind::bootstrap) {
    validate(curves, caller);
    require(curves.gpu == kHost, caller,
            ": the bootstrap resamples on the host, and the curves are on a GPU");
    require(how.bootstraps >= 1 && how.bootstraps <= kMostBootstraps, caller,
            ": bootstraps must be from 1 to ", kMostBootstraps, ", not ", how.bootstraps);
    for (std::int64_t curve = 0; curve < curves.size(); ++curve) {
      const auto maxima = bootstrap_maxima(setup, RawCurve::of(curves, curve), how);
      if (!maxima.empty())
        convert_row(curve, [&](double value) { return from_maxima(maxima, wanted, value); });
    }
    return converted;
  }

  require(Tails::hold_for(setup.statistics().front()), caller,
          ": the formulas need nterms = 1, shared bands and the mean removed; use the bootstrap");
  visit_rows(setup, curves, [&](const Row& row) {
    const auto tails = row.task != nullptr
                           ? Tails::of(*row.task, setup.options().period_derivatives.size())
                           : std::nullopt;
    if (!tails) return;
    convert_row(row.curve, [&](double value) {
      return (wanted == Wanted::level ? level_of : probability_of)(*tails, how.kind, value);
    });
  });
  return converted;
}

}  // namespace

std::vector<double> false_alarm_probability(const Curves& curves, std::span<const double> scores,
                                            const LombScargle& method,
                                            const Frequencies& frequencies, const Options& options,
                                            const FalseAlarm& how) {
  return convert("false_alarm_probability", Wanted::probability, curves, scores, method,
                 frequencies, options, how);
}

std::vector<double> false_alarm_level(const Curves& curves, std::span<const double> probabilities,
                                      const LombScargle& method, const Frequencies& frequencies,
                                      const Options& options, const FalseAlarm& how) {
  return convert("false_alarm_level", Wanted::level, curves, probabilities, method, frequencies,
                 options, how);
}

}  // namespace epicycle
