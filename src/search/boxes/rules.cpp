#include "search/boxes/rules.hpp"

#include <numeric>

#include "search/statistics/statistic.hpp"

namespace epicycle::periods {
namespace {

/// A central transit of the Sun at a period of a day lasts 0.076 of it. Those of dwarfs and grazing
/// ones are shorter, and those of giants and binaries longer.
constexpr double kShortestAtOneDay = 0.076 / 4;
constexpr double kLongestOverShortest = 16;
constexpr double kDurationRatio = 1.32;
constexpr double kMostNarrowestDuty = 0.05;
constexpr double kWidestDuty = 0.3;
constexpr double kUsualShortestPeriod = 0.2;

}  // namespace

BoxRule rule_for(const BLS& method, const Star& star) {
  BoxRule rule{};
  rule.lowest_frequency = 0.5 / star.sampling.baseline;
  rule.either_way = star.scale == Scale::unknown;
  rule.likelihood = method.objective == BLS::Objective::likelihood;
  rule.keplerian = method.durations.empty();
  rule.oversample = method.oversample > 0 ? method.oversample : rule.keplerian ? 3 : 10;
  std::vector<double> lengths = method.durations;
  if (rule.keplerian) {
    // A narrower box would hold under one point.
    const double least =
        std::clamp(1.0 / star.size(), rule.oversample / kMostBinsPerTurn, kMostNarrowestDuty);
    std::tie(rule.duty, rule.least_duty, rule.most_duty, rule.widest) =
        std::tuple(kShortestAtOneDay, least, kMostNarrowestDuty, kWidestDuty);
    for (int k = 0; std::pow(kDurationRatio, k - 0.5) < kLongestOverShortest; ++k)
      lengths.push_back(std::pow(kDurationRatio, k));
  } else {
    std::tie(rule.duty, rule.least_duty, rule.most_duty, rule.widest) =
        std::tuple(std::ranges::min(lengths), 0, kInfinity, 1);
  }
  std::ranges::sort(lengths);
  for (const double length : lengths) {
    const auto width = static_cast<int>(
        std::min(std::round(length / (lengths[0] / rule.oversample)), kMostBinsPerTurn));
    if (rule.width_count == 0 || width > rule.widths[rule.width_count - 1])
      rule.widths[rule.width_count++] = width;
  }
  return rule;
}

BoxRule fixed_rule_for(const BLS& method) {
  const Method whole = method;
  const Statistic statistic = statistics_of({&whole, 1})[0];
  const double duty = 1.0 / method.bins;
  BoxRule rule{duty, duty, duty, true,  1,
               1,    0,    true, false, statistic.widest - statistic.narrowest + 1};
  std::iota(rule.widths, rule.widths + rule.width_count, statistic.narrowest);
  return rule;
}

std::vector<Axis> ladder_for(const BLS& method, const BoxRule& rule, const AutoGrid& limits,
                             double baseline) {
  // At the default oversampling, an edge strays from the middle of the baseline by an eighth of the
  // narrowest box.
  constexpr double kDrift = 2.5;
  const double shortest = method.durations.empty() ? std::min(kUsualShortestPeriod, baseline / 20)
                                                   : 2 * std::ranges::max(method.durations);
  const double high =
      1 / limits.min_period.value_or(std::min(shortest, limits.max_period.value_or(kInfinity) / 2));
  const double low = 1 / limits.max_period.value_or(baseline / 2);
  constexpr double kMostAutomaticTrials = 0x1p30;
  auto axes = box_ladder(rule, low, high, baseline,
                         kDrift / limits.oversampling.value_or(AutoGrid::kUsualOversampling),
                         kMostAutomaticTrials);
  require(low > high || (!axes.empty() && axes.back().start == high), "BLS: a baseline of ",
          baseline, " and periods from ", 1 / high,
          " take over 2^30 trials. Are the times in days? Raise min_period, or give a grid");
  return axes;
}

}  // namespace epicycle::periods
