#include "search/find_peaks.hpp"

#include <algorithm>
#include <cmath>

#include "search/job.hpp"
#include "search/peaks/rank.hpp"
#include "search/sharing.hpp"
#include "search/significance.hpp"
#include "search/statistics/statistic.hpp"
#include "search/tails.hpp"

namespace epicycle::periods {
namespace {

struct FoundPeak {
  double frequency;
  double score;
  double derivative;

  auto operator<=>(const FoundPeak&) const = default;
};

/// Ties between derivatives go to the steadiest period.
bool precedes(const FoundPeak& a, const FoundPeak& b) {
  if (outranks(a, b) || outranks(b, a)) return outranks(a, b);
  return std::pair(std::abs(a.derivative), a) < std::pair(std::abs(b.derivative), b);
}

/// Searches one chunk. A scan whose shortlist cannot be used is followed by others, until every
/// trial has been through one that can.
class ChunkSearch {
 public:
  ChunkSearch(const Setup& setup, const Chunk& chunk)
      : setup_(setup),
        chunk_(chunk),
        peaks_(setup.options().peaks),
        pools_(chunk.rows.size()),
        moments_(chunk.tasks.size()),
        probing_(chunk.tasks.size()) {}

  void run(Worker& worker) {
    // From here on a task's index is that of the chunk's task which it descends from.
    std::vector<Task> pending = chunk_.tasks;
    for (std::size_t i = 0; i < pending.size(); ++i)
      pending[i].index = static_cast<std::int64_t>(i);
    std::vector<Task> tasks;
    std::vector<Outcome> outcomes;
    std::vector<Peak> peaks;
    while (!pending.empty()) {
      const auto taken = std::min(std::ssize(pending), kTasksAtOnce);
      tasks.assign(pending.end() - taken, pending.end());
      pending.resize(pending.size() - taken);
      share_scans(tasks);
      outcomes.resize(taken);
      peaks.resize(taken * peaks_);
      worker.search(tasks, outcomes, peaks);
      for (std::ptrdiff_t i = 0; i < taken; ++i) {
        if (probing_[tasks[i].index]) {
          pending.push_back(from_probe(tasks[i], outcomes[i]));
          continue;
        }
        if (!tasks[i].screening.settled) moments_[tasks[i].index] = outcomes[i].moments;
        if (outcomes[i].usable(tasks[i].screening)) {
          collect(tasks[i], std::span(peaks).subspan(i * peaks_, peaks_));
        } else {
          rescan(tasks[i], outcomes[i], pending);
        }
      }
    }
  }

  void report(std::span<Peaks> results, Worker& worker) {
    std::vector<Moments<double>> totals(chunk_.rows.size());
    for (std::size_t i = 0; i < chunk_.tasks.size(); ++i) {
      totals[chunk_.tasks[i].index] = totals[chunk_.tasks[i].index] + moments_[i];
    }
    for (std::size_t i = 0; i < chunk_.rows.size(); ++i) {
      const Row& row = chunk_.rows[i];
      Peaks& result = results[row.method];
      const bool barren = row.status == Status::ok && pools_[i].empty();
      describe_curve(barren ? Status::no_peak : row.status, row.sampling, result, row.curve);
      if (pools_[i].empty()) continue;
      const Yardstick yardstick = setup_.options().significance == Significance::mean
                                      ? mean_and_deviation(totals[i])
                                      : median_and_mad(setup_, *row.task, worker);
      write_peaks(*row.task, pools_[i], yardstick, result, row.curve);
    }
  }

 private:
  static constexpr std::ptrdiff_t kTasksAtOnce = 8192;

  void collect(const Task& task, std::span<const Peak> peaks) {
    auto& pool = pools_[chunk_.tasks[task.index].index];
    for (const Peak& peak : peaks) {
      if (peak.score > 0) pool.push_back({peak.frequency, peak.score, task.derivative});
    }
    // A peak can hide two others from each of the two tasks that meet at it, for each derivative.
    const std::size_t enough = std::size_t{4} * peaks_ * setup_.options().period_derivatives.size();
    if (pool.size() > 2 * enough) {
      std::ranges::sort(pool, precedes);
      pool.resize(enough);
    }
  }

  /// How far a list overflows depends on the timing of threads, until its floor is settled. So the
  /// first step is always to scan again from the final floor, and only then is the count acted on.
  void rescan(Task task, const Outcome& outcome, std::vector<Task>& pending) {
    Screening& screening = task.screening;
    task.work = 0;
    if (outcome.listed > screening.room && !screening.settled) {
      screening.settled = true;
      screening.bars = outcome.bars;
      pending.push_back(task);
    } else if (outcome.contenders > screening.worth) {
      screening.settled = false;
      screening.bars = {};
      setup_.plan(task, Precision::float64);
      pending.push_back(task);
    } else if (outcome.listed > screening.worth) {
      pending.push_back(probe(task));
    } else {
      const std::int64_t length =
          ceil_div(task.count, ceil_div(2LL * outcome.listed, screening.room));
      for (std::int64_t first = 0; first < task.count; first += length) {
        Task& piece = pending.emplace_back(task);
        piece.first += first;
        piece.count = static_cast<int>(std::min(length, task.count - first));
        setup_.plan(piece, task.scan.precision);
      }
    }
  }

  /// Under one strong peak, the rest can be too low for float32 to set a floor by. This scan finds
  /// one in float64, and has no room for anything to be confirmed.
  Task probe(Task task) {
    probing_[task.index] = true;
    task.screening.settled = false;
    setup_.plan(task, Precision::float64);
    task.screening.room = 1;
    return task;
  }

  /// The other bars stay as they were, so that the first peak is the same for any number of peaks.
  Task from_probe(Task task, const Outcome& outcome) {
    probing_[task.index] = false;
    Screening& screening = task.screening;
    screening.settled = true;
    screening.bars.floor =
        std::clamp(outcome.bars.floor, screening.bars.floor, screening.bars.contender);
    setup_.plan(task, Precision::float64);
    return task;
  }

  void write_peaks(const Task& task, std::vector<FoundPeak>& pool, const Yardstick& yardstick,
                   Peaks& result, std::int64_t curve) const {
    FoundPeak ranked[kMostPeaks];
    std::ranges::sort(pool, precedes);
    rank_peaks(SoloTeam{}, pool.data(), static_cast<int>(pool.size()), task.separation(), ranked,
               peaks_);
    const auto tails = Tails::of(task, setup_.options().period_derivatives.size());
    double ceiling = kInfinity;
    for (int rank = 0; rank < peaks_ && ranked[rank].score > 0; ++rank) {
      // Within a tie, a later score may be higher in its last bits.
      ceiling = std::min(ceiling, ranked[rank].score);
      const std::int64_t at = curve * peaks_ + rank;
      result.frequency[at] = ranked[rank].frequency;
      result.score[at] = reported(task.statistic, task.curve, ceiling);
      result.period_derivative[at] = ranked[rank].derivative;
      result.significance[at] = yardstick.measure(ceiling, result.score[at]);
      if (tails) result.false_alarm[at] = tails->baluev(result.score[at]);
    }
  }

  const Setup& setup_;
  const Chunk& chunk_;
  int peaks_;
  std::vector<std::vector<FoundPeak>> pools_;  // By row.
  std::vector<Moments<double>> moments_;       // By the chunk's task.
  std::vector<bool> probing_;                  // The same.
};

/// Adds the amplitude, phase and period error of each peak of a harmonic method.
void describe_peaks(const Chunk& chunk, std::span<Peaks> results, Worker& worker) {
  std::vector<Task> models;
  std::vector<FitRequest> requests;
  std::vector<std::pair<Peaks*, std::int64_t>> places;
  models.reserve(chunk.rows.size());
  for (const Row& row : chunk.rows) {
    if (row.task == nullptr || row.task->statistic.folds()) continue;
    Statistic& model = models.emplace_back(*row.task).statistic;
    // Where bands have signals of their own, what is described is the one that fits them all.
    if (model.kind != Statistic::Kind::multi_harmonic) model.kind = Statistic::Kind::lomb_scargle;
    model.terms = std::max(model.terms, std::exchange(model.band_terms, 0));
    Peaks& result = results[row.method];
    for (std::int64_t at = row.curve * result.peaks; at < (row.curve + 1) * result.peaks; ++at) {
      if (std::isnan(result.frequency[at])) break;
      requests.push_back({&models.back(), result.frequency[at], result.period_derivative[at]});
      places.emplace_back(&result, at);
    }
  }
  std::vector<Fit> fits(requests.size());
  worker.describe(requests, fits);
  for (std::size_t i = 0; i < fits.size(); ++i) {
    if (fits[i].order < 1) continue;
    const auto [result, at] = places[i];
    result->amplitude[at] = std::hypot(fits[i].coefficient[0], fits[i].coefficient[1]);
    result->phase[at] = std::atan2(fits[i].coefficient[0], fits[i].coefficient[1]);
    result->period_error[at] =
        fits[i].frequency_error / (requests[i].frequency * requests[i].frequency);
  }
}

}  // namespace

Peaks no_peaks(std::int64_t curves, int peaks) {
  Peaks result;
  result.curves = curves;
  result.peaks = peaks;
  for (const auto column : kPeakColumns) (result.*column).assign(curves * peaks, kNaN);
  result.epoch.assign(curves, kNaN);
  result.status.resize(curves);
  result.points.resize(curves);
  return result;
}

void describe_curve(Status status, const Sampling& sampling, Peaks& result, std::int64_t curve) {
  result.status[curve] = status;
  result.points[curve] = sampling.points;
  if (sampling.points > 0) result.epoch[curve] = sampling.first_time;
}

std::vector<Peaks> find_peaks(const Setup& setup, const Curves& curves, const Progress& progress) {
  if (const auto cpu = quicker_on_cpu(setup, curves, Precision::float32))
    return find_peaks(*cpu, curves, progress);
  std::vector<Peaks> results(setup.statistics().size());
  for (Peaks& result : results) result = no_peaks(curves.size(), setup.options().peaks);
  run_job(setup, curves, Precision::float32, progress, [&](Chunk& chunk, Worker& worker) {
    ChunkSearch search(setup, chunk);
    search.run(worker);
    search.report(results, worker);
    describe_peaks(chunk, results, worker);
  });
  return results;
}

}  // namespace epicycle::periods
