#include "search/choice/entrant.hpp"

#include <optional>

namespace epicycle::periods {
namespace {

/// If slow variations make the points this redundant, the star is tried without them too.
constexpr double kWanders = 1.3;
constexpr double kLongestTrendWindow = 100;
/// A star that is watched day and night can be freed of all but its eclipses.
constexpr double kBriefTrendWindow = 0.75;
constexpr double kFewestInBriefWindow = 24;

Star without_trend(const Star& given, double window) {
  Star result = given;
  remove_trend(result, window);
  result.centre();
  return result.status == Status::ok ? result : given;
}

Range range_of(const Setup& setup, const Entrant& entrant) {
  return Range(setup.trials().axis_for(entrant.star.sampling, 0));
}

double odds_of(const Contest& contest) {
  return contest.models().empty() ? -kInfinity
                                  : contest.models()[0].evidence - contest.noise().evidence;
}

/// From eclipses alone, if the star is dense enough and they have better odds than `to_beat`.
std::optional<Verdict> judge_eclipses(const Setup& setup, const Entrant& entrant,
                                      const Range& range, double to_beat, Crew& crew) {
  const Star& star = entrant.star;
  if (star.size() * kBriefTrendWindow < kFewestInBriefWindow * star.sampling.baseline ||
      entrant.flat.window < 2 * kBriefTrendWindow)
    return std::nullopt;
  const Flattened bare(star, kBriefTrendWindow);
  const EclipseFinder finder(bare.star, bare.sample, gpu_of(setup), crew);
  const Contest contest(bare.sample, range, {{}, finder.seeds(range)}, finder, crew);
  if (odds_of(contest) <= to_beat || !has_narrow_eclipse(contest.models()[0]) ||
      !bare.shows(contest.models()[0]))
    return std::nullopt;
  const Verdict verdict(bare.star, contest, range);
  return verdict.is_significant() ? std::optional(verdict) : std::nullopt;
}

}  // namespace

Flattened::Flattened(const Star& given, double length)
    : window(length), star(without_trend(given, length)), sample(star) {}

bool Flattened::shows(const Model& model) const {
  constexpr double kChangesPerWindow = 3;
  const double turns = has_narrow_eclipse(model) ? model.half_width : 1;
  return kChangesPerWindow * turns < model.frequency * window;
}

Entrant::Entrant(const Star& given)
    : star(given),
      sample(given),
      flat(given, std::min(kLongestTrendWindow, given.sampling.baseline / 8)) {}

std::vector<double> eclipse_seeds(const Setup& setup, const Entrant& entrant, Crew& crew) {
  return EclipseFinder(entrant.flat.star, entrant.flat.sample, gpu_of(setup), crew)
      .seeds(range_of(setup, entrant));
}

Verdict judge(const Setup& setup, const Entrant& entrant, Crew& crew) {
  const Range range = range_of(setup, entrant);
  const EclipseFinder finder(entrant.star, entrant.sample, gpu_of(setup), crew);
  const Contest plain(entrant.sample, range, entrant.seeds, finder, crew);
  if (plain.wander() <= kWanders || plain.models().empty()) return {entrant.star, plain, range};

  Seeds seeds{entrant.flat_seeds, entrant.seeds.eclipse};
  seeds.harmonic.push_back(plain.models()[0].frequency);
  const EclipseFinder flat_finder(entrant.flat.star, entrant.flat.sample, gpu_of(setup), crew);
  const Contest flat(entrant.flat.sample, range, seeds, flat_finder, crew);
  const bool flat_wins = odds_of(flat) > odds_of(plain) && entrant.flat.shows(flat.models()[0]);
  const Contest& better = flat_wins ? flat : plain;
  if (flat.wander() > kWanders) {
    // Beside an eclipse, the wandering has not been discounted.
    const double to_beat =
        odds_of(better) / (has_narrow_eclipse(better.models()[0]) ? better.wander() : 1);
    if (auto verdict = judge_eclipses(setup, entrant, range, to_beat, crew))
      return *std::move(verdict);
  }
  return {flat_wins ? entrant.flat.star : entrant.star, better, range};
}

}  // namespace epicycle::periods
