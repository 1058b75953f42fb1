#include "search/choice/sample.hpp"

#include "search/choice/redundancy.hpp"
#include "search/median.hpp"

namespace epicycle::periods {
namespace {

/// What a simple model misses of a star is about this share of its scatter, whatever its errors.
constexpr double kModelError = 0.15;
/// Of one night's residuals, until a fit has measured it.
constexpr double kUsualAgreement = 0.2;
constexpr int kFewestForGain = 8;

struct Spread {
  double scatter;
  double deviation;  ///< With far values drawn in.
  double error;      ///< The usual one, or the scatter if that is less.
};

Spread spread_of(const Star& star, int begin, int end) {
  constexpr double kReach = 4;
  double scatter =
      kSigmasPerMad * median_over(begin, end, [&](int i) { return std::abs(star.value[i]); });
  // Most values are equal in a coarsely rounded curve, or a noiseless eclipse.
  const bool flat = scatter == 0;
  for (int i = begin; flat && i < end; ++i) scatter += std::abs(star.value[i]) / (end - begin);
  double squares = 0;
  for (int i = begin; i < end; ++i)
    squares += std::pow(std::min(std::abs(star.value[i]), kReach * scatter), 2);
  return {scatter, std::sqrt(squares / (end - begin)),
          median_over(begin, end, [&](int i) { return star.error[i]; })};
}

/// What the errors do not explain, if they are to be believed.
double amplitude_of(const Spread& spread) {
  constexpr double kLeastShare = 0.1;
  const double unexplained =
      spread.error < spread.deviation ? 1 - std::pow(spread.error / spread.deviation, 2) : 0;
  return spread.deviation * std::sqrt(std::max(unexplained, kLeastShare));
}

}  // namespace

Sample::Sample(const Star& star) : points(star.size()), baseline(star.sampling.baseline) {
  std::vector<Spread> spreads;
  int lead = 0;
  const auto standing = [&](int band) {
    return spreads[band].scatter > 0 ? star.band_ends[band] - star.band_begin(band) : 0;
  };
  for (int band = 0; band < star.bands(); ++band) {
    spreads.push_back(spread_of(star, star.band_begin(band), star.band_ends[band]));
    if (standing(band) > standing(lead)) lead = band;
  }
  deviation = spreads[lead].deviation;
  for (int band = 0; band < star.bands(); ++band) {
    const int begin = star.band_begin(band);
    const int size = star.band_ends[band] - begin;
    const Spread& own = spreads[standing(band) >= kFewestForGain ? band : lead];
    bands.push_back({static_cast<int>(time.size()), size,
                     amplitude_of(own) / amplitude_of(spreads[lead]), own.scatter});
    // Errors count only against each other, and a small one buys at most twice the usual weight.
    const double usual = spreads[band].error;
    const double noise = std::min(usual, own.scatter);
    const double floor = noise * noise + std::pow(kModelError * own.scatter, 2);
    for (int i = begin; i < begin + size; ++i) {
      time.push_back(star.time[i] - baseline / 2);
      value.push_back(star.value[i]);
      weight.push_back(1 / (std::pow(noise * std::min(star.error[i] / usual, 1e6), 2) + floor));
    }
    for (auto* column : {&time, &value, &weight})
      column->resize(round_up(std::ssize(*column), kAlignment));
  }
  share = Nights(*this).shares(kUsualAgreement);
}

Star Sample::tamed(const Star& star, double reach) const {
  Star result = star;
  int i = 0;
  each_point([&](std::size_t band, int place) {
    const double most = reach * bands[band].scatter;
    result.value[i] = std::clamp(value[place], -most, most) / bands[band].gain;
    result.error[i++] = 1 / (std::sqrt(weight[place] * share[place]) * bands[band].gain);
  });
  return result;
}

}  // namespace epicycle::periods
