#include "epicycle/search.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/require.hpp"
#include "search/fold/layout.hpp"
#include "search/job.hpp"
#include "search/peaks/rank.hpp"
#include "search/significance.hpp"
#include "search/statistics/statistic.hpp"

namespace epicycle {
namespace periods {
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
  ChunkSearch(const Job& job, const Chunk& chunk, int peaks)
      : job_(job),
        chunk_(chunk),
        peaks_(peaks),
        pools_(chunk.rows.size()),
        moments_(chunk.tasks.size()) {}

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
      share_folds(tasks);
      outcomes.resize(taken);
      peaks.resize(taken * peaks_);
      worker.search(tasks, outcomes, peaks);
      for (std::ptrdiff_t i = 0; i < taken; ++i) {
        if (!tasks[i].screening.settled) moments_[tasks[i].index] = outcomes[i].moments;
        if (outcomes[i].usable(tasks[i].screening)) {
          collect(tasks[i], std::span(peaks).subspan(i * peaks_, peaks_));
        } else {
          rescan(tasks[i], outcomes[i], pending);
        }
      }
    }
  }

  void report(std::span<Peaks> results, Significance significance, Worker& worker) {
    std::vector<Moments<double>> totals(chunk_.rows.size());
    std::vector<const Task*> task_of(chunk_.rows.size());
    for (std::size_t i = 0; i < chunk_.tasks.size(); ++i) {
      const Task& task = chunk_.tasks[i];
      totals[task.index] = totals[task.index] + moments_[i];
      task_of[task.index] = &task;
    }
    for (std::size_t i = 0; i < chunk_.rows.size(); ++i) {
      const Row& row = chunk_.rows[i];
      Peaks& result = results[row.method];
      const bool barren = row.status == Status::ok && pools_[i].empty();
      result.status[row.curve] = barren ? Status::no_peak : row.status;
      result.points[row.curve] = row.points;
      if (pools_[i].empty()) continue;
      const Task& task = *task_of[i];
      const Yardstick yardstick = significance == Significance::mean
                                      ? mean_and_deviation(totals[i])
                                      : median_and_mad(job_, task, worker);
      write_peaks(task, pools_[i], yardstick, result, row.curve);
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
    const std::size_t enough = std::size_t{4} * peaks_ * job_.derivatives().size();
    if (pool.size() > 2 * enough) {
      std::ranges::sort(pool, precedes);
      pool.resize(enough);
    }
  }

  /// How far a list overflows depends on the timing of threads, until its floor is settled. So the
  /// first step is always to scan again from the final floor, and only then is the count acted on.
  void rescan(Task task, const Outcome& outcome, std::vector<Task>& pending) const {
    Screening& screening = task.screening;
    task.work = 0;
    if (outcome.listed > screening.room && !screening.settled) {
      screening.settled = true;
      screening.bars = outcome.bars;
      pending.push_back(task);
    } else if (outcome.listed > screening.worth) {
      screening.settled = false;
      screening.bars = {};
      job_.plan(task, Precision::float64);
      pending.push_back(task);
    } else {
      const std::int64_t length =
          ceil_div(task.count, ceil_div(2LL * outcome.listed, screening.room));
      for (std::int64_t first = 0; first < task.count; first += length) {
        Task& piece = pending.emplace_back(task);
        piece.first += first;
        piece.count = static_cast<int>(std::min(length, task.count - first));
        job_.plan(piece, task.scan.precision);
      }
    }
  }

  void write_peaks(const Task& task, std::vector<FoundPeak>& pool, const Yardstick& yardstick,
                   Peaks& result, std::int64_t curve) const {
    FoundPeak ranked[kMostPeaks];
    std::ranges::sort(pool, precedes);
    rank_peaks(SoloTeam{}, pool.data(), static_cast<int>(pool.size()), task.separation(), ranked,
               peaks_);
    double ceiling = kInfinity;
    for (int rank = 0; rank < peaks_ && ranked[rank].score > 0; ++rank) {
      // Within a tie, a later score may be higher in its last bits.
      ceiling = std::min(ceiling, ranked[rank].score);
      const std::int64_t at = curve * peaks_ + rank;
      result.frequency[at] = ranked[rank].frequency;
      result.score[at] = reported(task.statistic, task.curve, ceiling);
      result.period_derivative[at] = ranked[rank].derivative;
      result.significance[at] = yardstick.measure(ceiling, result.score[at]);
    }
  }

  const Job& job_;
  const Chunk& chunk_;
  int peaks_;
  std::vector<std::vector<FoundPeak>> pools_;  // By row.
  std::vector<Moments<double>> moments_;       // By the chunk's task.
};

Peaks empty_result(std::int64_t curves, int peaks) {
  const std::vector<double> missing(curves * peaks, kNaN);
  return {curves,
          peaks,
          missing,
          missing,
          missing,
          missing,
          std::vector<Status>(curves),
          std::vector<std::int64_t>(curves)};
}

}  // namespace
}  // namespace periods

std::vector<Peaks> search(const Curves& curves, std::span<const Method> methods,
                          const Frequencies& frequencies, const Options& options) {
  using namespace periods;
  require(options.peaks >= 1 && options.peaks <= kMostPeaks, "search: peaks must be from 1 to ",
          kMostPeaks, ", not ", options.peaks);
  const Job job("search", curves, methods, frequencies, options, options.peaks, Precision::float32);
  std::vector<Peaks> results(methods.size());
  for (Peaks& result : results) result = empty_result(curves.size(), options.peaks);
  job.run([&](Chunk& chunk, Worker& worker) {
    ChunkSearch chunk_search(job, chunk, options.peaks);
    chunk_search.run(worker);
    chunk_search.report(results, options.significance, worker);
  });
  return results;
}

Peaks search(const Curves& curves, const Method& method, const Frequencies& frequencies,
             const Options& options) {
  return std::move(search(curves, std::span(&method, 1), frequencies, options).front());
}

}  // namespace epicycle
