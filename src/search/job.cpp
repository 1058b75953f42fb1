#include "search/job.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "runtime/host.hpp"
#include "runtime/require.hpp"
#include "search/statistics/statistic.hpp"

namespace epicycle::periods {
namespace {

/// Bounds the memory of a chunk whose curves are long and whose grid is short.
constexpr std::int64_t kMostChunkPoints = 1 << 19;

/// Any task's trials fit an int.
constexpr std::int64_t kLongestPlan = 1 << 26;

void validate(const Options& options, const char* caller) {
  require(options.execution.threads >= 0, caller, ": threads must not be negative, not ",
          options.execution.threads);
  require(std::isfinite(options.thin) && options.thin >= 0, caller,
          ": thin must be finite and not negative, not ", options.thin);
  require(options.min_points >= 0, caller, ": min_points must not be negative, not ",
          options.min_points);
  for (const double derivative : options.period_derivatives) {
    require(std::abs(derivative) < 1, caller,
            ": a period derivative must lie between -1 and 1, not ", derivative);
  }
}

}  // namespace

Job::Job(const char* caller, const Curves& curves, std::span<const Method> methods,
         const Frequencies& frequencies, const Options& options, int peaks, Precision precision)
    : curves_(curves),
      options_(options),
      peaks_(peaks),
      precision_(precision),
      statistics_(statistics_of(methods)),
      derivatives_(options.period_derivatives),
      trials_(frequencies, options.masks,
              peaks > 0 ? Trials::Order::sorted : Trials::Order::as_given) {
  validate(curves, caller);
  validate(options, caller);
  require(!methods.empty(), caller, ": give at least one method");
  require(options.engine != Engine::nufft || trials_.list().empty(), caller,
          ": the nufft engine needs evenly spaced frequencies");
  for (const Statistic& statistic : statistics_) {
    if (std::ranges::count(treatments_, statistic.treatment) == 0)
      treatments_.push_back(statistic.treatment);
  }
  if (const auto* lists = std::get_if<ListPerCurve>(&frequencies)) {
    require(peaks == 0, caller, ": a list of frequencies for each curve is for periodograms only");
    require(std::ssize(lists->frequencies) / lists->length == curves.size(), caller, ": ",
            curves.size(), " curves but ", std::ssize(lists->frequencies) / lists->length,
            " lists of frequencies");
  }
  if (derivatives_.empty()) derivatives_.push_back(0);

  const Device device = options.execution.device.resolved();
  backend_ =
      device.kind == Device::Kind::cuda ? cuda_backend(device.index, trials_) : cpu_backend();

  for (std::int64_t i = 0; i < curves.size(); ++i) {
    if (spans_.empty() || spans_.back().seconds >= backend_->machine().chunk_seconds ||
        curves.offsets[i] - curves.offsets[spans_.back().begin] >= kMostChunkPoints) {
      spans_.push_back({i, i, 0});
    }
    spans_.back().end = i + 1;
    spans_.back().seconds += estimated_seconds(i);
  }
}

Task Job::blank_task() const {
  Task task{};
  task.screening.peaks = peaks_;
  task.screening.refine = options_.refine;
  return task;
}

double Job::estimated_seconds(std::int64_t index) const {
  const Machine& machine = backend_->machine();
  Task task = blank_task();
  task.curve.size = static_cast<int>(curves_.offsets[index + 1] - curves_.offsets[index]);
  task.curve.band_count = 1;
  task.curve.effective_points = task.curve.size;
  task.axis = trials_.outline(curves_, index);
  task.curve.baseline = 1 / task.axis.step;
  task.count = static_cast<int>(std::min(task.axis.size, kLongestPlan));
  const auto derivatives = static_cast<double>(derivatives_.size());
  const double trials = static_cast<double>(task.axis.size) * derivatives;
  require(trials <= kMostTrials, "the grid and ", derivatives, " period derivatives make ", trials,
          " trials per curve; the limit is 2^40");
  double seconds = derivatives * (machine.per_curve + machine.per_curve_point * task.curve.size);
  if (task.count == 0) return seconds;
  for (const Statistic& statistic : statistics_) {
    task.statistic = statistic;
    plan_scan(task, machine, options_.engine, precision_);
    seconds += task.scan.seconds * trials / task.count;
  }
  return seconds;
}

void Job::run(const std::function<void(Chunk&, Worker&)>& process) const {
  const Execution& execution = options_.execution;
  const int threads = execution.threads > 0 ? execution.threads : host_threads();
  double total = 0;
  for (const Span& span : spans_) total += span.seconds;
  Crew crew(std::min(threads, backend_->machine().most_threads), execution.progress, total);
  crew.for_each(std::ssize(spans_), [&](std::int64_t i) {
    const auto worker = backend_->worker(crew);
    Chunk chunk = prepare(spans_[i], *worker);
    double planned = 0;
    for (const Task& task : chunk.tasks) planned += task.scan.seconds;
    for (Task& task : chunk.tasks) task.work = spans_[i].seconds * task.scan.seconds / planned;
    crew.advance(chunk.tasks.empty() ? spans_[i].seconds : 0);
    process(chunk, *worker);
  });
}

Chunk Job::prepare(const Span& span, Worker& worker) const {
  const std::int64_t points = curves_.offsets[span.end] - curves_.offsets[span.begin];
  Arena arena(worker.reserve(
      Preparer::arena_bytes(span.end - span.begin, points, !curves_.band.empty(), treatments_)));
  std::vector<std::optional<Curve>> treated;
  Preparer preparer(curves_, options_.thin);
  Chunk chunk;
  for (std::int64_t index = span.begin; index < span.end; ++index) {
    Status status = preparer.load(index);
    if (preparer.points() < options_.min_points) status = Status::too_few_points;
    Task task = blank_task();
    if (status == Status::ok) task.axis = trials_.axis_for(preparer, index);
    if (status == Status::ok && task.axis.size == 0) status = Status::no_trials;

    treated.assign(treatments_.size(), std::nullopt);
    for (int method = 0; method < std::ssize(statistics_); ++method) {
      task.index = std::ssize(chunk.rows);
      Row& row = chunk.rows.emplace_back(Row{index, method, status, preparer.points()});
      if (status != Status::ok) continue;
      task.statistic = statistics_[method];
      auto& curve =
          treated[std::ranges::find(treatments_, task.statistic.treatment) - treatments_.begin()];
      if (!curve) curve = preparer.treated(task.statistic.treatment, arena);
      task.curve = *curve;
      if (curve->chi2 == 0) {
        row.status = Status::constant;
      } else if (peaks_ > 0 && curve->size <= task.statistic.bins) {
        // Some fold would give every point a bin of its own, and that is no period.
        row.status = Status::too_few_points;
      } else {
        add_tasks(task, precision_, chunk.tasks);
      }
    }
  }
  worker.upload(arena.used());
  return chunk;
}

void Job::add_tasks(Task whole, Precision precision, std::vector<Task>& tasks) const {
  for (const double derivative : derivatives_) {
    whole.derivative = derivative;
    whole.count = static_cast<int>(std::min(whole.axis.size, kLongestPlan));
    plan(whole, precision);
    const int longest = longest_task(whole, backend_->machine());
    for (std::int64_t first = 0; first < whole.axis.size; first += longest) {
      Task& task = tasks.emplace_back(whole);
      task.first = first;
      task.count = static_cast<int>(std::min<std::int64_t>(longest, whole.axis.size - first));
      if (task.count < whole.axis.size) plan(task, precision);
    }
  }
}

void Job::plan(Task& task, Precision precision) const {
  plan_scan(task, backend_->machine(), options_.engine, precision);
  if (task.screening.peaks > 0) plan_screening(task, backend_->machine());
}

}  // namespace epicycle::periods
