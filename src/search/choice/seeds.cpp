#include "search/choice/seeds.hpp"

#include "search/boxes/crests.hpp"
#include "search/find_peaks.hpp"

namespace epicycle::periods {
namespace {

constexpr int kHarmonicSeeds = 8;
constexpr int kEclipseSeeds = 8;
/// In units of the scatter. No eclipse counts for more, so neither does an outlier.
constexpr double kDeepest = 6;

/// Whether nothing says that eclipses must make values larger, or the star plainly has outbursts.
bool may_go_either_way(const Star& star, const Sample& sample) {
  constexpr double kFar = 3;
  double excess = 0;
  double variance = 0;
  sample.each_point([&](std::size_t band, int place) {
    if (std::abs(sample.value[place]) <= kFar * sample.bands[band].scatter) return;
    excess += std::copysign(sample.share[place] * sample.share[place], sample.value[place]);
    variance += std::pow(sample.share[place], 4);
  });
  return (star.scale == Scale::unknown && excess < 2) || excess < -kFar * std::sqrt(variance);
}

BoxRule eclipse_rule(const Star& star, const Sample& sample) {
  // The eclipses of detached binaries take at least this share of an orbit of a day.
  constexpr double kDuty = 0.04;
  constexpr double kMostDuty = 0.12;
  constexpr double kLeastDuty = 0.002;
  constexpr double kFewestInside = 4;
  const double least = std::clamp(kFewestInside / star.size(), kLeastDuty, kMostDuty);
  return {kDuty, least, kMostDuty,   true, 2, 0.3, 0, may_go_either_way(star, sample),
          false, 4,     {2, 3, 5, 9}};
}

/// A long curve with its neighbouring points averaged, over less than the shortest eclipse.
Star coarsened(Star star) {
  constexpr int kLongCurve = 1 << 14;
  constexpr double kSpan = 0.01;
  constexpr double kLargestShareOfBaseline = 1e-4;
  if (star.size() <= kLongCurve) return star;
  const double span = std::min(kSpan, kLargestShareOfBaseline * star.sampling.baseline);
  int kept = 0;
  int i = 0;
  for (int& end : star.band_ends) {
    for (; i < end; ++kept) {
      const double first = star.time[i];
      double weight = 0;
      double time = 0;
      double value = 0;
      for (; i < end && star.time[i] <= first + span; ++i) {
        const double own = 1 / (star.error[i] * star.error[i]);
        weight += own;
        time += own * star.time[i];
        value += own * star.value[i];
      }
      star.time[kept] = time / weight;
      star.value[kept] = value / weight;
      star.error[kept] = 1 / std::sqrt(weight);
    }
    end = kept;
  }
  for (auto* column : {&star.time, &star.value, &star.error}) column->resize(kept);
  return star;
}

}  // namespace

Range::Range(const Axis& of) : axis(of), low(of.frequency(0)), high(of.frequency(of.size - 1)) {
  if (low == 0 && of.size > 1) low = of.frequency(1);
}

std::vector<std::vector<double>> harmonic_seeds(const Setup& setup, std::span<const Star> stars,
                                                int harmonics, const Progress& progress) {
  CurveBuffer curves;
  std::vector<std::int32_t> bands;
  for (const Star& star : stars) {
    bands.clear();
    for (int band = 0; band < star.bands(); ++band) bands.resize(star.band_ends[band], band);
    curves.add(star.time, star.value, star.error, bands);
  }
  const Method methods[] = {LombScargle{.nterms = harmonics}};
  Options options;
  options.peaks = kHarmonicSeeds;
  options.masks = setup.options().masks;
  options.engine = setup.options().engine;
  options.execution = {setup.options().execution.device, setup.options().execution.threads};
  if (setup.may_leave_gpu()) options.execution.device = {};
  const Setup scans(setup.caller(), methods, setup.frequencies(), options, Setup::Purpose::peaks);
  std::vector<std::vector<double>> seeds(stars.size());
  for (const Peaks& peaks : find_peaks(scans, curves, progress)) {
    for (std::size_t at = 0; at < peaks.frequency.size(); ++at) {
      if (!std::isnan(peaks.frequency[at]))
        seeds[at / kHarmonicSeeds].push_back(peaks.frequency[at]);
    }
  }
  return seeds;
}

EclipseFinder::EclipseFinder(const Star& star, const Sample& sample, int gpu, Crew& crew)
    : baseline_(sample.baseline),
      rule_(eclipse_rule(star, sample)),
      scanner_(coarsened(sample.tamed(star, kDeepest)), rule_, gpu, crew) {}

std::vector<double> EclipseFinder::seeds(const Range& range) const {
  // Shorter orbits have wide eclipses, which harmonics find.
  constexpr double kHighest = 6;
  const double high = std::min(range.high, kHighest);
  // Points times trials: seconds on a CPU. Only years of dense sampling reach it, and they lose the
  // shortest orbits, which harmonics find most easily.
  constexpr double kMostWork = 0x1p34;
  constexpr double kWorkOfEdges = 500;
  std::vector<Axis> axes = box_ladder(rule_, std::max(range.low, 2 / baseline_), high, baseline_, 1,
                                      kMostWork / (scanner_.size() + kWorkOfEdges));
  for (Axis& axis : axes)
    std::tie(axis.masks, axis.mask_count) = std::tie(range.axis.masks, range.axis.mask_count);
  Crests crests(kEclipseSeeds, 1 / baseline_);
  scanner_.scan<float>(
      axes, 0, [&](const BoxRun& run, const float* strengths) { crests.take(run, strengths); });
  std::vector<double> found;
  for (const auto& crest : std::move(crests).ranked()) found.push_back(crest.frequency);
  return found;
}

}  // namespace epicycle::periods
