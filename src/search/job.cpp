#include "search/job.hpp"

#include <algorithm>
#include <mutex>

#include "runtime/host.hpp"
#include "runtime/require.hpp"

namespace epicycle::periods {
namespace {

/// Bounds the memory of a chunk whose curves are long and whose grid is short.
constexpr std::int64_t kMostChunkPoints = 1 << 19;
/// Up to here a GPU always wins, so ordinary batches are not costed twice.
constexpr std::int64_t kLongCurve = 1 << 15;
constexpr std::int64_t kRememberedLengths = 2048;

struct Span {
  std::int64_t begin;
  std::int64_t end;
  double seconds;
};

double estimated_seconds(const Setup& setup, int points, const Axis& axis, Precision precision) {
  const Machine& machine = setup.backend().machine();
  Task task = setup.blank_task();
  task.curve.size = points;
  task.curve.band_count = 1;
  task.curve.effective_points = task.curve.size;
  task.axis = axis;
  task.curve.baseline = 1 / task.axis.step;
  task.count = static_cast<int>(std::min<std::int64_t>(task.axis.size, kLongestTask));
  const auto derivatives = static_cast<double>(setup.options().period_derivatives.size());
  const double trials = static_cast<double>(task.axis.size) * derivatives;
  require(trials <= kMostTrials, "the grid and ", derivatives, " period derivatives make ", trials,
          " trials per curve; the limit is 2^40");
  double seconds = derivatives * (machine.per_curve + machine.per_curve_point * task.curve.size);
  if (task.count == 0) return seconds;
  for (const Statistic& statistic : setup.statistics()) {
    task.statistic = statistic;
    plan_scan(task, machine, setup.options().engine, precision);
    seconds += task.scan.seconds * trials / task.count;
  }
  return seconds;
}

/// Whether a curve looks like another series on the times of the one before it. Such curves share
/// work, if they are in one chunk.
bool repeats_times(const Curves& curves, std::int64_t index) {
  const RawCurve before = RawCurve::of(curves, index - 1);
  const RawCurve raw = RawCurve::of(curves, index);
  return curves.gpu == kHost && raw.size == before.size &&
         std::equal(raw.time, raw.time + raw.size, before.time);
}

std::vector<Span> spans_of(const Setup& setup, const Curves& curves, Precision precision) {
  // This loop runs before any thread starts, so curves of one length on one grid are costed once.
  struct Costed {
    int points = -1;
    Axis axis{};
    double seconds = 0;
  };
  std::vector<Costed> recent(std::min(curves.size(), kRememberedLengths));
  const auto seconds_of = [&](std::int64_t i) {
    const auto points = static_cast<int>(curves.offsets[i + 1] - curves.offsets[i]);
    const Axis axis = setup.trials().outline(curves, i);
    Costed& known = recent[points % recent.size()];
    if (known.points != points || known.axis.size != axis.size || known.axis.step != axis.step) {
      known = {points, axis, estimated_seconds(setup, points, axis, precision)};
    }
    return known.seconds;
  };
  std::vector<Span> spans;
  for (std::int64_t i = 0; i < curves.size(); ++i) {
    const auto full = [&](const Span& span) {
      if (curves.offsets[i] - curves.offsets[span.begin] >= kMostChunkPoints) return true;
      const bool could_share = i - span.begin < kMostMembers && repeats_times(curves, i);
      return span.seconds >= setup.backend().machine().chunk_seconds && !could_share;
    };
    if (spans.empty() || full(spans.back())) spans.push_back({i, i, 0});
    spans.back().end = i + 1;
    spans.back().seconds += seconds_of(i);
  }
  return spans;
}

double seconds_in(std::span<const Span> spans) {
  double total = 0;
  for (const Span& span : spans) total += span.seconds;
  return total;
}

int threads_for(const Setup& setup) {
  return std::min(setup.threads(), setup.backend().machine().most_threads);
}

/// With no more points than this, some trial fits them all, and that is no period.
bool overfitted(const Statistic& statistic, const Sampling& sampling) {
  if (statistic.kind == Statistic::Kind::multi_harmonic)
    return sampling.spare_times <= kFewestSpareTimes;
  return sampling.points <= statistic.bins || sampling.spare_times <= 2 * statistic.terms;
}

Chunk prepare_chunk(const Setup& setup, const Curves& curves, const Span& span, Precision precision,
                    Worker& worker) {
  const Recipe recipe = setup.recipe();
  const std::span treatments(recipe.treatments, recipe.treatment_count);
  const PreparedCurves prepared = worker.prepare(curves, span.begin, span.end, recipe);
  Chunk chunk;
  chunk.tasks.reserve(prepared.samplings.size() * setup.statistics().size());
  for (std::int64_t i = 0; i < span.end - span.begin; ++i) {
    const Sampling& sampling = prepared.samplings[i];
    const bool enough = sampling.baseline > 0 && sampling.points >= setup.options().min_points;
    Task task = setup.blank_task();
    if (enough) task.axis = setup.trials().axis_for(sampling, span.begin + i);
    for (int method = 0; method < std::ssize(setup.statistics()); ++method) {
      task.statistic = setup.statistics()[method];
      const auto treatment =
          std::ranges::find(treatments, task.statistic.treatment) - treatments.begin();
      task.curve = prepared.treated[i * recipe.treatment_count + treatment];
      task.index = std::ssize(chunk.rows);
      Row& row = chunk.rows.emplace_back(
          Row{span.begin + i, method, Status::ok, sampling, task.axis, nullptr});
      if (!enough ||
          (setup.purpose() == Setup::Purpose::peaks && overfitted(task.statistic, sampling))) {
        row.status = Status::too_few_points;
      } else if (task.axis.size == 0) {
        row.status = Status::no_trials;
      } else if (task.curve.chi2 == 0) {
        row.status = Status::constant;
      } else {
        setup.add_tasks(task, precision, chunk.tasks);
      }
    }
  }
  double planned = 0;
  for (const Task& task : chunk.tasks) planned += task.scan.seconds;
  for (Task& task : chunk.tasks) {
    task.work = span.seconds * task.scan.seconds / planned;
    if (chunk.rows[task.index].task == nullptr) chunk.rows[task.index].task = &task;
  }
  return chunk;
}

}  // namespace

std::optional<Setup> quicker_on_cpu(const Setup& setup, const Curves& curves, Precision precision) {
  if (!setup.may_leave_gpu() || curves.gpu != kHost || setup.options().engine == Engine::winding)
    return std::nullopt;
  validate(curves, setup.caller());
  const auto too_long = [](std::int64_t begin, std::int64_t end) {
    return end - begin > kLongCurve;
  };
  if (std::ranges::adjacent_find(curves.offsets, too_long) == curves.offsets.end())
    return std::nullopt;
  Setup cpu = setup.on_cpu();
  const double on_cpu = seconds_in(spans_of(cpu, curves, precision)) / threads_for(cpu);
  if (on_cpu < seconds_in(spans_of(setup, curves, precision))) return cpu;
  return std::nullopt;
}

void run_job(const Setup& setup, const Curves& curves, Precision precision,
             const Progress& progress, const std::function<void(Chunk&, Worker&)>& process) {
  setup.require_usable(curves);
  const std::vector<Span> spans = spans_of(setup, curves, precision);

  const Backend& backend = setup.backend();
  if (curves.gpu != kHost) backend.wait_for(setup.options().execution.stream);
  Crew crew(threads_for(setup), progress, seconds_in(spans));
  crew.for_each(std::ssize(spans), [&](std::int64_t i) {
    const auto worker = backend.worker(crew);
    Chunk chunk = prepare_chunk(setup, curves, spans[i], precision, *worker);
    crew.advance(chunk.tasks.empty() ? spans[i].seconds : 0);
    process(chunk, *worker);
  });
}

void visit_rows(const Setup& setup, const Curves& curves,
                const std::function<void(const Row&)>& visit) {
  std::mutex mutex;
  run_job(setup, curves, Precision::float32, setup.options().execution.progress,
          [&](Chunk& chunk, Worker& /*worker*/) {
            const std::scoped_lock lock(mutex);
            for (const Row& row : chunk.rows) visit(row);
          });
}

}  // namespace epicycle::periods
