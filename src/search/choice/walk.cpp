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

/// Logarithms of the likelihood of a walk: on top of the model, and in place of it.
struct Likelihoods {
  double with_model = -kInfinity;
  double alone = -kInfinity;
};

/// By a Kalman filter, for a walk with the variance `spread`. The scale of both it and the noise is
/// fitted. The filter's variances do not depend on the values, so one pass serves both.
Likelihoods likelihoods_of(std::span<const Step> steps, double spread) {
  struct Track {
    double level = 0;
    double squares = std::numeric_limits<double>::min();
  };
  Track residuals;
  Track values;
  double doubt = spread;
  double logarithms = 0;
  for (const Step& step : steps) {
    doubt = spread + (doubt - spread) * step.kept * step.kept;
    const double variance = doubt + step.variance;
    const auto follow = [&](Track& track, double value) {
      track.level *= step.kept;
      const double surprise = value - track.level;
      track.squares += surprise * surprise / variance;
      track.level += surprise * doubt / variance;
    };
    follow(residuals, step.residual);
    follow(values, step.residual + step.signal);
    logarithms += std::log(variance);
    doubt *= step.variance / variance;
  }
  const auto likelihood = [&](const Track& track) {
    return -(logarithms + static_cast<double>(steps.size()) * std::log(track.squares)) / 2;
  };
  return {likelihood(residuals), likelihood(values)};
}

/// Over walks that forget quickly or never, and from one lost in the noise to one that swamps it.
Likelihoods best_likelihoods(std::span<Step> steps, double least_spread) {
  constexpr int kSpreads = 20;
  constexpr double kRatio = 3;
  const double baseline = steps.back().time - steps.front().time;
  Likelihoods best;
  for (const double memories : {1, 16, 256}) {
    for (std::size_t i = 1; i < steps.size(); ++i)
      steps[i].kept = std::exp((steps[i - 1].time - steps[i].time) * memories / baseline);
    for (int k = 0; k < kSpreads; ++k) {
      const Likelihoods own = likelihoods_of(steps, least_spread * std::pow(kRatio, k));
      best = {std::max(best.with_model, own.with_model), std::max(best.alone, own.alone)};
    }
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
  const Likelihoods best = best_likelihoods(steps, 1 / weight);
  return best.with_model - best.alone - kCostOfParameter * parameters;
}

}  // namespace epicycle::periods
