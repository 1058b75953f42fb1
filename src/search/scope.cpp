#include "epicycle/scope.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/require.hpp"
#include "search/find_peaks.hpp"
#include "search/job.hpp"

namespace epicycle {
namespace {

using namespace periods;

constexpr int kFewestPoints = 50;
constexpr int kPooledFromEach = 50;
constexpr double kOversampling = 10;
constexpr int kBins = 20;

/// Around multiples of a year, the month, and multiples and fractions of a day.
constexpr Mask kMasks[] = {
    {0.0005, 0.0006}, {0.000625, 0.00075}, {0.000833, 0.001}, {0.00125, 0.0015}, {0.0025, 0.003},
    {0.005, 0.006},   {0.03, 0.04},        {0.32, 0.34},      {0.48, 0.52},      {0.95, 1.05},
    {1.95, 2.05},     {2.95, 3.05},        {3.95, 4.05}};

Options options_for(const Curves& curves, const Scope& scope, const Execution& execution) {
  Options options;
  options.peaks = kPooledFromEach;
  options.masks.assign(std::begin(kMasks), std::end(kMasks));
  options.thin = scope.thin;
  options.use_errors = false;
  options.min_points = kFewestPoints;
  options.refine = false;
  options.execution = execution;
  return near_to(curves, options);
}

Grid grid_for(double baseline, double max_frequency) {
  // No curve will be searched, so any grid serves.
  if (baseline == 0) return {max_frequency, 1, 1};
  const double start = 2 / baseline;
  const double step = 1 / (kOversampling * baseline);
  const double size = std::ceil((max_frequency - start) / step);
  require(size >= 1 && size <= kMostTrials, "scope: a baseline of ", baseline,
          " days makes a grid of ", size, " trials, not from 1 to 2^40");
  return {start, step, static_cast<std::int64_t>(size)};
}

Peaks first_of(const Peaks& all) {
  Peaks first = all;
  first.peaks = 1;
  for (const auto column : kPeakColumns) {
    (first.*column).resize(all.curves);
    for (std::int64_t i = 0; i < all.curves; ++i) (first.*column)[i] = (all.*column)[i * all.peaks];
  }
  return first;
}

Peaks choose(const Curves& curves, std::span<const Peaks> nominators, const Peaks& aov,
             Options options) {
  const std::int64_t each = std::ssize(nominators) * kPooledFromEach;
  std::vector<double> pool;
  for (std::int64_t curve = 0; curve < curves.size(); ++curve) {
    for (const Peaks& found : nominators) {
      for (int rank = 0; rank < kPooledFromEach; ++rank) {
        const double frequency = found.frequency[curve * found.peaks + rank];
        pool.push_back(std::isnan(frequency) ? 0 : frequency);  // AOV is 0 there.
      }
    }
  }
  options.execution.progress = {};
  const std::vector<double> scores =
      periodogram(curves, AOV{kBins}, ListPerCurve{pool, each}, options);

  Peaks chosen = no_peaks(curves.size(), 1);
  chosen.epoch = aov.epoch;
  chosen.status = aov.status;
  chosen.points = aov.points;
  for (std::int64_t curve = 0; curve < curves.size(); ++curve) {
    if (chosen.status[curve] != Status::ok) continue;
    const auto best = std::ranges::max_element(std::span(scores).subspan(curve * each, each));
    chosen.frequency[curve] = pool[std::to_address(best) - scores.data()];
    chosen.score[curve] = chosen.significance[curve] = *best;
    chosen.period_derivative[curve] = 0;
  }
  return chosen;
}

}  // namespace

double scope_baseline(const Curves& curves, const Scope& scope, const Execution& execution) {
  const Method any = Window{};
  const Options options = options_for(curves, scope, execution);
  double longest = 0;
  visit_rows(Setup("scope", {&any, 1}, Grid{0, 1, 1}, options, Setup::Purpose::spectrum), curves,
             [&](const Row& row) {
               if (row.status == Status::ok) longest = std::max(longest, row.sampling.baseline);
             });
  return longest;
}

ScopePeaks search_like_scope(const Curves& curves, const Scope& scope, const Execution& execution) {
  require(!scope.baseline || *scope.baseline > 0, "scope: the baseline must be positive, not ",
          scope.baseline.value_or(0));
  const Options options = options_for(curves, scope, execution);
  const double baseline =
      scope.baseline ? *scope.baseline : scope_baseline(curves, scope, execution);
  const Grid grid = grid_for(baseline, scope.max_frequency);
  const Method methods[] = {LombScargle{.fit_mean = false}, ConditionalEntropy{kBins, 10},
                            AOV{kBins}};
  const std::vector<Peaks> found = search(curves, methods, grid, options);
  return {grid, choose(curves, std::span(found).first(2), found[2], options), first_of(found[0]),
          first_of(found[1]), first_of(found[2])};
}

}  // namespace epicycle
