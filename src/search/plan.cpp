#include "search/plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "nufft/tile.hpp"
#include "search/harmonics/series.hpp"
#include "search/peaks/confirm.hpp"
#include "search/statistics/binned.hpp"

namespace epicycle::periods {
namespace {

/// Fixed-point phases that bend stay exact to 1e-7 of a turn over this many trials.
constexpr int kLongestBentTask = 1 << 20;
/// A GPU holds a task's periodogram whole.
constexpr int kLongestStoredTask = 1 << 22;
constexpr int kMostParts = 1024;
/// Float32's error bound allows for the rounding of this many points.
constexpr int kMostSummands = 1 << 15;

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

double highest_frequency(const Task& task) {
  const Axis& axis = task.axis;
  return axis.list != nullptr ? axis.start : axis.frequency(task.first + task.count - 1);
}

int harmonics_of(const Task& task) {
  return std::max(task.statistic.terms, task.statistic.band_terms);
}

/// How many points each fitted parameter has. The fewer, the more trials are nearly singular.
double points_per_parameter(const Task& task) {
  const int signals =
      task.statistic.kind == Statistic::Kind::independent_bands ? task.curve.band_count : 1;
  return task.curve.size / (signals * (2.0 * harmonics_of(task) + 1));
}

/// Float32 would leave too many trials in doubt.
bool needs_float64(const Task& task) {
  constexpr double kFinestSampling = 32;     // Trials per peak width that float32 can tell apart.
  constexpr double kFewestEffective = 1.01;  // One point has nearly all the weight.
  constexpr double kFewestPerParameter = 3;
  if (!task.one_sinusoid() && (task.statistic.kind == Statistic::Kind::flexible_bands ||
                               points_per_parameter(task) < kFewestPerParameter))
    return true;
  return task.curve.size > kMostSummands || task.curve.effective_points < kFewestEffective ||
         task.axis.step * task.curve.baseline * kFinestSampling < 1;
}

/// A period derivative bends each point's phase, and a NUFFT follows only its tangent. This is how
/// far the sums at the highest harmonic stray, `trials` from where the tangent touches.
double bend_error(const Task& task, double trials) {
  if (task.derivative == 0) return 0;
  const double reach = trials * task.axis.step * task.curve.baseline;
  const double drift = 0x1p-63 * kLongestBentTask * kLongestBentTask;
  return kTau * harmonics_of(task) * (std::abs(task.derivative) * reach * reach + drift);
}

/// Of the normal equations, for each trial.
double solving_seconds(const Task& task, const Machine& machine) {
  if (task.one_sinusoid()) return 0;
  const double columns = 2 * (task.statistic.terms + task.statistic.band_terms) + 2;
  return machine.per_step * columns * columns * (columns / 3 + 2) *
         (SeriesPlan(task).by_band() ? task.curve.band_count : 1);
}

Scan direct_scan(const Task& task, const Machine& machine) {
  constexpr double kSolveInPoints = 2;
  // Each of a model's series finds the phases again, and a further harmonic costs a tenth of that.
  const double sums = task.one_sinusoid()
                          ? 1
                          : SeriesPlan(task).sums_per_point() * (0.1 + 0.6 / harmonics_of(task));
  const int at_once = machine.direct_trials_at_once;
  const double per_trial = machine.direct_per_point * (sums * task.curve.size + kSolveInPoints) +
                           solving_seconds(task, machine);
  return {Engine::direct,
          Precision::float64,
          0,
          1,
          at_once,
          direct_sum_error(task),
          per_trial * static_cast<double>(round_up(task.count, at_once))};
}

Scan nufft_scan(const Task& task, const Machine& machine, Precision precision, int log_cells) {
  const Machine::Nufft& costs = machine.nufft[static_cast<int>(precision)];
  const int cells = 1 << log_cells;
  const int block = costs.tiles_at_once * nufft::modes_of_tile(cells);
  const SeriesPlan series(task);
  const double transforms = task.one_sinusoid() ? 2 + task.curve.band_count : series.table_size();
  // Only the engine for one sinusoid keeps a point's phasor and taps from one sum to the next.
  const double spreads = task.one_sinusoid() ? 3 : 2 * series.sums_per_point();
  // Once the grids outgrow the nearest cache, every doubling costs more than its one pass.
  const double passes = log_cells + 1.5 * std::max(0, log_cells - costs.cached_log_cells);
  const double per_block = transforms * costs.per_cell * cells * passes +
                           spreads * costs.per_point * task.curve.size +
                           block * solving_seconds(task, machine);
  return {Engine::nufft,
          precision,
          log_cells,
          1,
          block,
          bend_error(task, block / 2.0),
          per_block * static_cast<double>(ceil_div(task.count, block))};
}

std::optional<Scan> large_tile_scan(const Task& task, const Machine& machine) {
  constexpr int kMostTransforms = 64;  // They are all held at once.
  const Machine::LargeTiles& costs = machine.large_tiles;
  const SeriesPlan series(task);
  if (costs.log_cells == 0 || series.table_size() > kMostTransforms) return std::nullopt;
  const int trials = nufft::modes_of_tile(1 << costs.log_cells);
  const double per_tile = costs.per_tile + costs.per_transform * series.table_size() +
                          costs.per_point * series.sums_per_point() * task.curve.size;
  return Scan{Engine::nufft,
              Precision::float64,
              costs.log_cells,
              1,
              costs.part_trials,
              bend_error(task, trials / 2.0),
              per_tile * static_cast<double>(ceil_div(task.count, trials)) +
                  solving_seconds(task, machine) * task.count,
              true};
}

bool can_wind(const Task& task, const Machine& machine) {
  return task.screening.peaks > 0 && task.one_sinusoid() && task.statistic.fit_mean &&
         task.curve.band_count == 1 && task.derivative == 0 &&
         task.curve.size <= machine.winding.most_points;
}

Scan winding_scan(const Task& task, const Machine& machine) {
  const Machine::Winding& costs = machine.winding;
  const double per_trial = costs.per_trial + costs.per_point * task.curve.size;
  return {Engine::winding,
          Precision::float32,
          0,
          1,
          costs.trials_at_once,
          0,
          per_trial * static_cast<double>(round_up(task.count, costs.trials_at_once))};
}

/// For the harmonic models: the cheapest engine that can do the task, or the one asked for if it
/// can.
Scan sum_scan(const Task& task, const Machine& machine, Engine engine, Precision precision) {
  // A bend error that a search can screen with; a periodogram cannot use any.
  const double tolerable_bend = task.screening.peaks > 0 ? 2e-3 : 0;
  // Beyond this a trial's sums outgrow every cache. Under that, even float64 tiles leave most in
  // doubt.
  constexpr double kMostTableCells = 1 << 20;
  constexpr double kFewestPerParameter = 1.7;
  // Half precision can screen only where fits are seldom near singular, and peaks are few trials
  // wide.
  constexpr double kFewestToWind = 4;
  constexpr double kFinestToWind = 8;

  Scan best = direct_scan(task, machine);
  const auto consider = [&](const Scan& scan) {
    const bool forced = scan.engine == engine && best.engine != engine;
    const bool overruled = best.engine == engine && scan.engine != engine;
    if (!overruled && scan.extra_error <= tolerable_bend && (forced || scan.seconds < best.seconds))
      best = scan;
  };
  const bool crowded = !task.one_sinusoid() && points_per_parameter(task) < kFewestPerParameter;
  if (task.axis.list != nullptr || (crowded && engine != Engine::nufft)) return best;

  if (needs_float64(task)) precision = Precision::float64;
  const Machine::Nufft& costs = machine.nufft[static_cast<int>(precision)];
  for (int log_cells = costs.smallest_log_cells; log_cells <= costs.largest_log_cells;
       ++log_cells) {
    if (!task.one_sinusoid() &&
        std::ldexp(SeriesPlan(task).table_size(), log_cells) > kMostTableCells)
      break;
    consider(nufft_scan(task, machine, precision, log_cells));
  }
  if (const auto large = large_tile_scan(task, machine)) {
    // The other costs are those of a full device, and with so many points one block takes longer.
    if (task.curve.size > kMostSummands && engine != Engine::direct &&
        large->extra_error <= tolerable_bend)
      best = *large;
    consider(*large);
  }
  const bool suits_winding = task.curve.effective_points >= kFewestToWind &&
                             task.axis.step * task.curve.baseline * kFinestToWind >= 1;
  if (precision == Precision::float32 && can_wind(task, machine) &&
      (suits_winding || engine == Engine::winding)) {
    consider(winding_scan(task, machine));
  }
  if (best.engine != Engine::direct && task.screening.peaks > 0) {
    // These engines' frequencies are exact, and the float64 ones that they screen for are rounded.
    best.extra_error +=
        2 * kTau * kEpsilon * harmonics_of(task) * highest_frequency(task) * task.curve.baseline;
  }
  return best;
}

/// The statistics that can use packed words all get the same plan, so that they can share a fold.
Scan fold_scan(const Task& task, const Machine& machine, Engine engine, Precision precision) {
  constexpr double kFloat64Slowdown = 4;
  constexpr double kPointsPerBin = 4;  // What reading a bin out costs, in points added.
  const Statistic& statistic = task.statistic;
  // Beyond, float32 hides an entropy's peaks, and leaves most trials of a box in doubt. A box
  // shares no fold.
  const int most_packed_points = statistic.kind == Statistic::Kind::box ? 1 << 15 : 1 << 17;
  if (task.screening.peaks == 0 || engine == Engine::direct || !can_use_packed_words(statistic) ||
      task.curve.size > most_packed_points) {
    precision = Precision::float64;
  }
  const double bins = statistic.bins;
  const double levels = statistic.treatment.levels;
  double steps = 0;
  if (statistic.kind == Statistic::Kind::matched_filter) steps = kTemplates * bins * bins;
  if (statistic.kind == Statistic::Kind::viterbi) {
    steps = 4 * bins * levels * levels * std::min(levels, 2.0 * statistic.bandwidth + 2);
  }
  const double boxes = statistic.kind == Statistic::Kind::box
                           ? bins * (statistic.widest - statistic.narrowest + 1)
                           : 0;
  const double per_trial = machine.fold.per_point *
                               (task.curve.size + kPointsPerBin * bins + boxes) *
                               (precision == Precision::float64 ? kFloat64Slowdown : 1) +
                           machine.per_step * steps;
  return {Engine::fold, precision, 0, 1, machine.fold.trials_at_once, 0, per_trial * task.count};
}

}  // namespace

void plan_scan(Task& task, const Machine& machine, Engine engine, Precision precision) {
  Scan& scan = task.scan =
      (task.statistic.folds() ? fold_scan : sum_scan)(task, machine, engine, precision);
  if (scan.large_tiles) return;

  // So far `part_trials` is what the engine takes at once.
  const auto blocks = static_cast<double>(ceil_div(task.count, scan.part_trials));
  const int together = scan.engine == Engine::winding ? machine.winding.parts_together : 1;
  const double groups = std::round(scan.seconds / machine.part_seconds);
  const double parts =
      together *
      std::clamp<double>(groups, 1, std::floor(kMostParts / static_cast<double>(together)));
  scan.part_trials *= static_cast<int>(std::ceil(blocks / parts));
}

int longest_task(const Task& task, const Machine& machine) {
  double limit = task.screening.peaks > 0 ? kLongestTask : kLongestStoredTask;
  if (task.derivative != 0 && !task.statistic.folds()) limit = kLongestBentTask;
  const double timely = task.count * (machine.task_seconds / task.scan.seconds);
  const auto parts =
      static_cast<std::int64_t>(timely < limit ? timely : limit) / task.scan.part_trials;
  return static_cast<int>(std::min<double>(
      limit, static_cast<double>(std::max<std::int64_t>(parts, 1) * task.scan.part_trials)));
}

void plan_screening(Task& task, const Machine& machine) {
  // Half a step from its top, a peak has lost (π · step · σ)² of its height, where σ² is the
  // variance of the times: 9% for even coverage and three trials per peak width. Noise makes some
  // peaks narrower than that. A grid too coarse to follow its peaks gets the largest margin.
  constexpr double kNarrowPeaks = 1.35;
  constexpr double kLargestLoss = 0.3;
  const Curve& curve = task.curve;
  const double variance = std::max(curve.time_variance, curve.baseline * curve.baseline / 12);
  const double loss = kNarrowPeaks * std::pow(std::numbers::pi * task.axis.step, 2) * variance;

  Screening& screening = task.screening;
  screening.keep = static_cast<float>(1 - std::min(kLargestLoss, loss));
  if (task.statistic.folds() || harmonics_of(task) > 1 ||
      task.statistic.kind == Statistic::Kind::multi_harmonic) {
    // Harmonics and bins make peaks far narrower, and noise crowds near their top. They get the
    // largest margin, but only for the highest.
    constexpr int kDepth = 64;
    screening.keep = 1 - kLargestLoss;
    screening.depth = kDepth;
  }
  if (!screening.refine) {
    screening.keep = 1;
    screening.depth = 0;
  }
  screening.room = std::min<std::uint32_t>(machine.room, task.count);
  screening.worth = std::numeric_limits<std::uint32_t>::max();
  if (task.scan.precision == Precision::float32 && !screening.settled) {
    // A float64 NUFFT costs about as much as evaluating four points at each trial.
    const double even =
        task.count * (task.statistic.folds() ? 1.0 / FineGrid::kSize : 4.0 / curve.size);
    screening.worth = static_cast<std::uint32_t>(even) + 256;
    // Lesser peaks may be in doubt too, and it is by overflowing that they say so.
    constexpr std::uint32_t kRoomOverWorth = 4;
    if (screening.worth < screening.room / kRoomOverWorth)
      screening.room = kRoomOverWorth * screening.worth;
  }
}

}  // namespace epicycle::periods
