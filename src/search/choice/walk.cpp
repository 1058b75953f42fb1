#include "search/choice/walk.hpp"

namespace epicycle::periods {
namespace {

/// At a gain of 1.
struct Step {
  double time;
  double variance;
  double residual;
  double signal;
  double kept = 1;  ///< The share of the walk that is left from the step before.
};

/// By a Kalman filter, for a walk with the variance `spread`. The scale of both it and the noise is
/// fitted.
double log_likelihood(std::span<const Step> steps, double spread, bool with_signal) {
  const auto value = [&](const Step& step) {
    return step.residual + (with_signal ? step.signal : 0);
  };
  double level = 0;
  double doubt = spread;
  double squares = std::numeric_limits<double>::min();
  double logarithms = 0;
  for (const Step& step : steps) {
    level *= step.kept;
    doubt = spread + (doubt - spread) * step.kept * step.kept;
    const double variance = doubt + step.variance;
    const double surprise = value(step) - level;
    squares += surprise * surprise / variance;
    logarithms += std::log(variance);
    level += surprise * doubt / variance;
    doubt *= step.variance / variance;
  }
  return -(logarithms + static_cast<double>(steps.size()) * std::log(squares)) / 2;
}

/// Over walks that forget quickly or never, and from one lost in the noise to one that swamps it.
double best_log_likelihood(std::span<Step> steps, double least_spread, bool with_signal) {
  constexpr int kSpreads = 20;
  constexpr double kRatio = 3;
  const double baseline = steps.back().time - steps.front().time;
  double best = -kInfinity;
  for (const double memories : {1, 16, 256}) {
    for (std::size_t i = 1; i < steps.size(); ++i)
      steps[i].kept = std::exp((steps[i - 1].time - steps[i].time) * memories / baseline);
    for (int k = 0; k < kSpreads; ++k)
      best = std::max(best, log_likelihood(steps, least_spread * std::pow(kRatio, k), with_signal));
  }
  return best;
}

}  // namespace

double odds_against_a_walk(const Sample& sample, const Model& model) {
  constexpr double kMostPull = 3;
  constexpr double kCostOfParameter = 1.5;
  const std::vector<double> residuals = EPICYCLE_FOR_HOST_ISA(exported_residuals(sample, model));
  std::vector<Step> steps;
  double weight = 0;
  sample.each_point([&](std::size_t band, int place) {
    const auto& [offset, gain, noise] = model.bands[band];
    if (gain == 0) return;
    const double error = noise / std::sqrt(sample.weight[place]);
    steps.push_back({sample.time[place], std::pow(error / gain, 2),
                     std::clamp(residuals[place], -kMostPull * error, kMostPull * error) / gain,
                     (sample.value[place] - residuals[place] - offset) / gain});
    weight += 1 / steps.back().variance;
  });
  std::ranges::stable_sort(steps, {}, &Step::time);
  if (steps.empty() || steps.front().time == steps.back().time) return 0;
  const int parameters = 3 + 2 * model.harmonics + 4 * model.eclipses;
  return best_log_likelihood(steps, 1 / weight, false) -
         best_log_likelihood(steps, 1 / weight, true) - kCostOfParameter * parameters;
}

}  // namespace epicycle::periods
