#include "search/choice/verdict.hpp"

#include <numeric>

#include "search/choice/doubling.hpp"
#include "search/choice/walk.hpp"

namespace epicycle::periods {
namespace {

// docs/choosing.md says how each of these was set.
constexpr double kSignificantOdds = 3;
/// A narrow eclipse pays this besides, since outliers line up more often than Student's t allows.
constexpr double kLinedUpOutliers = 7;
/// Under this share of the variance in odd harmonics, a model is two cycles of another.
constexpr double kTwoHumps = 0.35;
/// A difference between odd and even cycles counts for this share of its evidence, since a star
/// that is not a binary can change from one cycle to the next too. Slow ones do so most.
constexpr double kAlternationTrust = 0.6;
constexpr double kSlowAlternationTrust = 0.2;
constexpr double kSlowPeriod = 30;
/// What a period pays if the times of observation themselves repeat exactly at it.
constexpr double kWindowCost = 4;
/// Only models this near the best, in standing, are tested for doubling.
constexpr double kWithinReach = 5;
/// A star that merely wanders looks periodic for a few cycles: this over their number is the
/// chance.
constexpr double kFewCycles = 0.6;
/// A period with fewer cycles than this, or its daily alias, must stand out of a random walk too.
constexpr double kCyclesOfAWalk = 20;
/// Between narrow eclipses, the misfit of their shape can pass for a small difference. So that
/// counts for no more than this times its share of the variance.
constexpr double kMostPerOddShare = 400;

/// What a lead in evidence is divided by. No model fits a star exactly, least of all a bright one.
double doubt_at(double lead) { return 2 + std::max(lead, 0.0) / 18; }

double logistic(double odds) { return 1 / (1 + std::exp(-odds)); }
double log_logistic(double odds) {
  return std::min(odds, 0.0) - std::log1p(std::exp(-std::abs(odds)));
}

double window_at(const Sample& sample, double frequency) {
  const Complex<double> sum =
      EPICYCLE_FOR_HOST_ISA(exported_phasor_sum(sample, sample.share, frequency));
  const double total = std::reduce(sample.share.begin(), sample.share.end());
  return (sum.re * sum.re + sum.im * sum.im) / (total * total);
}

/// Whether the times can hardly tell two frequencies apart, as at a steady cadence.
bool are_aliases(const Sample& sample, double one, double other) {
  constexpr double kAlike = 0.7;
  return std::max(window_at(sample, one - other), window_at(sample, one + other)) > kAlike;
}

Relation relation_between(double best, double other, const Sample& sample) {
  // A satellite's times have no trace of the day.
  constexpr double kLeastWindow = 0.02;
  const double baseline = sample.baseline;
  const auto near = [&](double a, double b) { return std::abs(a - b) * baseline < 1; };
  if (near(other, 2 * best)) return Relation::half;
  if (near(2 * other, best)) return Relation::twice;
  // The strongest harmonic of a binary, which is what has aliases, is its second.
  for (const auto& [relation, step] :
       {std::pair(Relation::yearly_alias, kYear), std::pair(Relation::daily_alias, kSiderealDay),
        std::pair(Relation::daily_alias, kSolarDay)}) {
    for (const double own : {best, 2 * best}) {
      for (const double its : {other, 2 * other}) {
        for (const double shift : {step, 2 * step}) {
          if (shift * baseline > 2 &&
              (near(std::abs(own - its), shift) || near(own + its, shift)) &&
              window_at(sample, step) > kLeastWindow)
            return relation;
        }
      }
    }
  }
  constexpr int kLargestFactor = 5;
  for (int up = 1; up <= kLargestFactor; ++up) {
    for (int down = 1; down <= kLargestFactor; ++down) {
      if (up != down && near(best * up / down, other)) return Relation::multiple;
    }
  }
  return Relation::other;
}

double odd_share_of_eclipses(const Sample& sample, Model model) {
  if (model.alternates)
    return std::pow(model.alternation[4] / (model.eclipse[0].pointed + model.eclipse[0].blunt), 2);
  model.harmonics = 0;
  return model.eclipses == 0 ? 0 : Profile(sample, model).odd_share;
}

/// A period, before the chances are shared out.
struct Claim {
  Model model;
  int cycles;  ///< Of the model, in the period.
  double amplitude;
  double odds;    ///< Of its cycle, whether doubled or not.
  double choice;  ///< The logarithm of the chance of this many cycles.
  double standing = 0;

  [[nodiscard]] double frequency() const { return model.frequency / cycles; }
};

std::vector<Claim> claims_in(const Star& star, const Contest& contest, const Range& range) {
  const Sample& sample = contest.sample();
  const double against = contest.noise().evidence + std::log1p(std::log(range.high / range.low));
  const std::vector<Model>& models = contest.models();
  std::vector<Profile> profiles;
  profiles.reserve(models.size());
  for (const Model& model : models) profiles.emplace_back(sample, model);
  const auto has_two_humps = [&](const Model* model) {
    return model != nullptr && profiles[model - models.data()].odd_share < kTwoHumps;
  };
  // Such a model leaves its claim to the one with half its period.
  const auto is_a_double = [&](const Model& model) {
    const Model* single = contest.at(2 * model.frequency);
    return has_two_humps(&model) && single != nullptr && single->frequency > model.frequency;
  };
  // This one leaves it to the leader, which must then keep its own, or nobody would claim.
  const auto doubles_an_alias = [&](const Model& model) {
    return has_two_humps(&model) && 2 * model.frequency > range.high && &model != models.data() &&
           !is_a_double(models[0]) && are_aliases(sample, 2 * model.frequency, models[0].frequency);
  };
  const double lead = models[0].evidence - against;

  std::vector<Claim> claims;
  for (std::size_t k = 0; k < models.size(); ++k) {
    const Model& model = models[k];
    if (is_a_double(model) || doubles_an_alias(model)) continue;
    const double odds = model.evidence - against - kWindowCost * window_at(sample, model.frequency);
    const double amplitude = profiles[k].amplitude / 2;
    if (!range.allows(model.frequency / 2)) {
      claims.push_back({model, 1, amplitude, odds, 0});
      continue;
    }
    Claim twice{model, 2, amplitude, odds, 0};
    if (lead - odds < kWithinReach * doubt_at(lead)) twice.model = contest.alternating(model);
    const Model* longer = contest.at(model.frequency / 2);
    // At half the frequency, a peak's side lobe lies as near as the peak whose double this is.
    if (has_two_humps(longer) && contest.at(2 * longer->frequency) == &model &&
        longer->evidence > twice.model.evidence)
      twice = {*longer, 1, profiles[longer - models.data()].amplitude / 2, odds, 0};

    // Half of all binaries have cycles that differ too little to see.
    const double gain = twice.model.evidence - model.evidence;
    double unlike = -log_logistic(-gain) - std::numbers::ln2;
    if (has_narrow_eclipse(model)) {
      unlike = std::min(unlike, kMostPerOddShare * odd_share_of_eclipses(sample, twice.model));
    } else if (unlike > 0) {
      unlike *= model.frequency * kSlowPeriod < 1 ? kSlowAlternationTrust : kAlternationTrust;
    }
    const double doubling = doubling_odds(star, model, profiles[k]) + unlike;
    twice.odds += logistic(doubling) * std::max(gain, 0.0);
    twice.choice = log_logistic(doubling);
    claims.push_back({model, 1, amplitude, twice.odds, log_logistic(-doubling)});
    claims.push_back(std::move(twice));
  }
  return claims;
}

}  // namespace

bool Rival::is_significant() const { return odds > kSignificantOdds; }

Verdict::Verdict(const Star& star, const Contest& contest, const Range& range) {
  if (contest.models().empty()) return;
  const Sample& sample = contest.sample();
  std::vector<Claim> claims = claims_in(star, contest, range);
  const double lead = std::ranges::max_element(claims, {}, &Claim::odds)->odds;
  const double doubt = doubt_at(lead);
  for (Claim& claim : claims) claim.standing = (claim.odds - lead) / doubt + claim.choice;
  std::ranges::stable_sort(claims, std::greater{}, &Claim::standing);

  // Noise is one more rival.
  Claim& best = claims[0];
  double best_odds = best.odds - (has_narrow_eclipse(best.model) ? kLinedUpOutliers : 0);
  if (slowest_alias(best.model.frequency) * sample.baseline < kCyclesOfAWalk)
    best_odds = std::min(best_odds, odds_against_a_walk(sample, best.model));
  if (auto model = contest.completed(best.model);
      model && range.allows(model->frequency / best.cycles)) {
    best.model = *std::move(model);
    best.amplitude = Profile(sample, best.model).amplitude / 2;
  }
  double total = std::exp(std::min(best.standing + kSignificantOdds - best_odds, 500.0));
  for (const Claim& claim : claims) {
    const auto same = [&](const Rival& rival) {
      return std::abs(rival.frequency - claim.frequency()) * sample.baseline <
             std::min(0.5, claim.frequency() * sample.baseline / 4);
    };
    if (!range.allows(claim.frequency()) || std::ranges::any_of(rivals, same)) continue;
    total += std::exp(claim.standing);
    const double odds = best_odds + (claim.standing - best.standing) * doubt;
    rivals.push_back({claim.frequency(), claim.model.frequency_error / claim.cycles,
                      claim.amplitude, odds, std::exp(claim.standing),
                      rivals.empty()
                          ? Relation::best
                          : relation_between(rivals[0].frequency, claim.frequency(), sample)});
  }
  for (Rival& rival : rivals)
    rival.confidence *=
        std::max(1 - kFewCycles / (rival.frequency * sample.baseline), 1 - kFewCycles) / total;

  const std::vector<double> residuals =
      EPICYCLE_FOR_HOST_ISA(exported_residuals(sample, best.model));
  sample.each_point([&](std::size_t /*band*/, int place) {
    signal.push_back(sample.value[place] - residuals[place]);
  });
}

}  // namespace epicycle::periods

const char* epicycle::name_of(Relation relation) {
  constexpr const char* kNames[] = {
      "",      "best",          "half", "double", "multiple", "daily alias", "yearly alias",
      "other", "further signal"};
  return kNames[static_cast<int>(relation)];
}
