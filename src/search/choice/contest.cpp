#include "search/choice/contest.hpp"

#include <utility>

#include "runtime/turns.hpp"
#include "search/choice/redundancy.hpp"

namespace epicycle::periods {
namespace {

constexpr int kFirstRounds = 3;
constexpr int kFurtherRounds = 10;
constexpr int kLeaders = 3;
constexpr int kMostGenerations = 4;
/// Outliers are drawn in to this before redundancy is measured.
constexpr double kMostRedundantPull = 3;

/// A model goes on after its first rounds if it has gained this share of what the best has, less
/// this allowance.
constexpr double kPromise = 0.5;
constexpr double kAllowance = 5;

/// A star's own cycle has one hump, or two. With more, a model is fitting the differences between
/// several cycles.
bool is_one_cycle(const Model& model) {
  double few = 0;
  double many = 0;
  for (int k = 0; k < model.harmonics; ++k) {
    double& kind = k < 2 ? few : many;
    kind = std::max(kind, std::hypot(model.harmonic[k].re, model.harmonic[k].im));
  }
  return many <= few;
}

}  // namespace

Contest::Contest(Sample sample, const Range& range, const Seeds& seeds, const EclipseFinder& finder,
                 Crew& crew)
    : sample_(std::move(sample)), range_(range), finder_(finder), crew_(crew) {
  fit(noise_, kFurtherRounds);
  for (const double seed : seeds.harmonic) try_harmonics(seed);
  for (const double seed : seeds.eclipse) try_eclipses(seed);
  allow_for_redundancy();
  for (int generation = 0; generation < kMostGenerations; ++generation) {
    const std::vector leaders(
        models_.begin(),
        models_.begin() +
            std::min<std::ptrdiff_t>(std::ssize(models_), generation == 0 ? kLeaders : 1));
    for (const Model& leader : leaders) try_relatives(leader);
  }
}

const Model* Contest::at(double frequency) const {
  const auto near = std::ranges::find_if(models_, [&](const Model& model) {
    return std::abs(model.frequency - frequency) * sample_.baseline < 0.5;
  });
  return near == models_.end() ? nullptr : &*near;
}

Model Contest::alternating(Model model) const {
  model.alternates = true;
  fit(model, kFurtherRounds);
  return model;
}

std::optional<Model> Contest::completed(const Model& rationed) const {
  // These are in cycles over the baseline.
  constexpr double kReach = 0.4;
  constexpr double kLeastRepeated = 0.2;
  constexpr double kEnoughRepeated = 0.8;
  constexpr double kUnpinned = 0.25;
  Model model = rationed;
  model.rationed = false;
  const double baseline = sample_.baseline;
  if (most_harmonics(model, baseline) == most_harmonics(rationed, baseline)) return std::nullopt;

  // What the shape lacked has passed for redundancy, so that is measured afresh.
  Sample sample = sample_;
  const Nights nights(sample);
  const double low = std::max(range_.low, model.frequency - kReach / baseline);
  const double high = std::min(range_.high, model.frequency + kReach / baseline);
  sample.share = nights.shares(0);
  fit(sample, model, kFurtherRounds, low, high);
  const std::vector<double> pulls = pulls_of(sample, model, kMostRedundantPull);
  sample.share = nights.shares(nights.agreement(pulls));
  const double wander = nights.wander(pulls, sample.share);
  for (double& share : sample.share) share /= wander;
  fit(sample, model, kFurtherRounds, low, high);
  if (!std::isfinite(model.evidence) || !range_.allows(model.frequency) || !is_one_cycle(model))
    return std::nullopt;

  // The shape absorbs the wandering of one cycle, and only the repeats show it.
  const double repeats = model.frequency * baseline - 1;
  model.frequency_error *= 1 + (1 - 1 / wander) / std::max(repeats, kLeastRepeated);
  // If its one sharp turn is seen only once, a free shape fits as well at other frequencies.
  if (model.harmonics > 1 && repeats < kEnoughRepeated)
    model.frequency_error = std::hypot(model.frequency_error, kUnpinned / baseline);
  return model;
}

void Contest::fit(Model& model, int rounds) const {
  fit(sample_, model, rounds, range_.low, range_.high);
}

void Contest::fit(const Sample& sample, Model& model, int rounds, double low, double high) const {
  EPICYCLE_FOR_HOST_ISA(exported_fit(sample, model, rounds, low, high, crew_));
  crew_.checkpoint();
}

bool Contest::is_new(double frequency, std::vector<double>& tried, double width) const {
  const auto near = [&](double other) {
    return std::abs(other - frequency) * sample_.baseline < width;
  };
  if (!range_.allows(frequency) || std::ranges::any_of(tried, near)) return false;
  tried.push_back(frequency);
  return true;
}

void Contest::try_harmonics(double frequency) {
  if (!is_new(frequency, tried_[0], 0.15)) return;
  Model model{.frequency = frequency, .harmonics = 1};
  fit(model, kFirstRounds);
  enter(std::move(model));
}

void Contest::try_eclipses(double frequency) {
  if (!is_new(frequency, tried_[1], 0.01)) return;
  const Box box = finder_.box_at(frequency);
  if (box.strength == 0) return;
  Model model{.frequency = frequency, .eclipses = 1, .half_width = 0.8 * box.width};
  model.eclipse[0] = {wrapped(box.middle - frequency * sample_.baseline / 2), 1.5 * box.depth, 0};
  fit(model, kFirstRounds + 1);
  enter(std::move(model));
}

/// The same eclipse, `times` as often. A sharp one is hard to fit from a box, and may have been
/// found only at a multiple of its period.
void Contest::try_more_often(const Model& model, int times) {
  Model quicker{.frequency = times * model.frequency,
                .trend = model.trend,
                .eclipses = 1,
                .half_width = times * model.half_width,
                .bands = model.bands};
  quicker.eclipse[0] = model.eclipse[0];
  quicker.eclipse[0].phase = wrapped(times * model.eclipse[0].phase);
  if (times <= model.harmonics) quicker.harmonic[quicker.harmonics++] = model.harmonic[times - 1];
  if (!range_.allows(quicker.frequency) || !has_narrow_eclipse(quicker)) return;
  fit(quicker, 0);
  enter(std::move(quicker));
}

/// It starts at the best window of the residuals that is clear of the first.
void Contest::add_second_eclipse(Model model) {
  constexpr double kMostPull = 5;
  const std::vector<double> pulls = pulls_of(sample_, model, kMostPull);
  const int bins = 2 * static_cast<int>(std::min<double>(1 / model.half_width, sample_.points));
  const double sign = std::copysign(1, model.eclipse[0].pointed + model.eclipse[0].blunt);
  std::vector<double> sums(bins);
  std::vector<double> counts(bins);
  sample_.each_point([&](std::size_t /*band*/, int place) {
    const double phase = sample_.time[place] * model.frequency - model.eclipse[0].phase;
    const auto bin = static_cast<int>((phase - std::floor(phase)) * bins) % bins;
    sums[bin] += sign * pulls[place] * sample_.share[place];
    counts[bin] += sample_.share[place];
  });
  double best = 0;
  for (int edge = 4; edge <= bins - 4; ++edge) {
    const double strength =
        (sums[edge - 1] + sums[edge]) / std::sqrt(counts[edge - 1] + counts[edge] + 1);
    if (strength > best)
      model.eclipse[1] = {model.eclipse[0].phase + 1.0 * edge / bins, model.eclipse[0].pointed / 2,
                          model.eclipse[0].blunt / 2};
    best = std::max(best, strength);
  }
  constexpr double kLeastStrength = 3;
  if (best < kLeastStrength) return;
  model.eclipses = 2;
  model.bands.clear();
  fit(model, kFirstRounds + 1);
  enter(std::move(model));
}

void Contest::try_relatives(const Model& model) {
  const double f = model.frequency;
  if (!is_new(f, tried_[2], 0.15)) return;
  const auto consider = [&](double frequency) {
    model.eclipses > 0 ? try_eclipses(frequency) : try_harmonics(frequency);
  };
  for (const double factor : {1.0, 0.5, 2.0}) {
    try_harmonics(factor * f);
    try_eclipses(factor * f);
  }
  for (const double factor : {1 / 3.0, 3.0}) consider(factor * f);
  if (model.eclipses > 0) {
    for (const double factor : {1 / 4.0, 1 / 5.0, 2 / 3.0, 3 / 2.0}) consider(factor * f);
    for (const int times : {2, 3, 5, 7}) try_more_often(model, times);
  }
  for (const double window : {kSiderealDay, kSolarDay, kYear}) {
    consider(f + window);
    consider(std::abs(f - window));
  }
}

void Contest::allow_for_redundancy() {
  const std::vector<double> pulls =
      pulls_of(sample_, models_.empty() ? noise_ : models_[0], kMostRedundantPull);
  const Nights nights(sample_);
  std::vector<double> shares = nights.shares(nights.agreement(pulls));
  wander_ = nights.wander(pulls, shares);
  // Wandering can make only a slow period or its daily alias, and no eclipse that is much briefer
  // than its memory.
  constexpr double kBrief = 1.0 / 8;
  const double frequency = models_.empty() ? 0 : models_[0].frequency;
  const double memory = wander_ * sample_.baseline / nights.groups();
  const bool brief = !models_.empty() && has_narrow_eclipse(models_[0]) &&
                     models_[0].half_width < kBrief * memory * frequency;
  if (slowest_alias(frequency) * memory < 1 && !brief) {
    for (double& share : shares) share /= wander_;
  }
  if (shares == sample_.share) return;
  sample_.share = std::move(shares);
  fit(noise_, kFirstRounds);
  for (Model& model : std::exchange(models_, {})) {
    fit(model, 1);
    enter(std::move(model));
  }
}

void Contest::enter(Model model) {
  const double lead = models_.empty() ? 0 : models_[0].evidence - noise_.evidence;
  if (!std::isfinite(model.evidence)) return;
  if (model.evidence - noise_.evidence > kPromise * lead - kAllowance) {
    fit(model, kFurtherRounds);
    if (model.eclipses == 1) add_second_eclipse(model);
  }
  if (!range_.allows(model.frequency) || !is_one_cycle(model)) return;
  if (const Model* rival = at(model.frequency)) {
    if (rival->evidence >= model.evidence) return;
    models_.erase(models_.begin() + (rival - models_.data()));
  }
  const auto place =
      std::ranges::upper_bound(models_, model.evidence, std::greater{}, &Model::evidence);
  models_.insert(place, std::move(model));
}

}  // namespace epicycle::periods
