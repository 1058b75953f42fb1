// The functions of epicycle/search.hpp, and automatic_grid().
#include "epicycle/search.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/gpus.hpp"
#include "runtime/host.hpp"
#include "runtime/once.hpp"
#include "runtime/require.hpp"
#include "search/boxes/transits.hpp"
#include "search/choice/choose.hpp"
#include "search/find_peaks.hpp"
#include "search/job.hpp"
#include "search/sharing.hpp"
#include "search/stars/star.hpp"
#include "search/statistics/statistic.hpp"

namespace epicycle {
namespace {

using namespace periods;

/// Every row of a periodogram has the same trials.
Frequencies shared_by_all(const Curves& curves, const Frequencies& frequencies) {
  const auto* rule = std::get_if<AutoGrid>(&frequencies);
  return rule != nullptr ? automatic_grid(curves, *rule) : frequencies;
}

std::int64_t trials_in(const Frequencies& shared) {
  if (const auto* lists = std::get_if<ListPerCurve>(&shared)) return lists->length;
  if (const auto* list = std::get_if<std::span<const double>>(&shared)) return std::ssize(*list);
  check(shared);
  return std::get<Grid>(shared).size;
}

void fill_periodogram(const Setup& setup, const Curves& curves, std::int64_t trials,
                      const Output& out, const Progress& progress) {
  require(setup.methods().size() == 1, "periodogram: takes one method, not ",
          setup.methods().size());
  setup.require_reach(out.gpu, "the output is");
  const auto [data, size] = std::visit(
      [](auto values) { return std::pair<void*, std::int64_t>(values.data(), values.size()); },
      out.values);
  const Spectrum spectrum{data,
                          std::holds_alternative<std::span<float>>(out.values) ? Precision::float32
                                                                               : Precision::float64,
                          out.gpu != kHost};
  const std::int64_t row_size = trials * std::ssize(setup.options().period_derivatives);
  require(size % row_size == 0 && size / row_size == curves.size(),
          "periodogram: the output needs ", curves.size(), " rows of ", row_size,
          " values, but has ", size, " in all");
  if (setup.statistics().empty()) {
    return transit_spectra(setup, std::get<BLS>(setup.methods()[0]), curves, row_size, spectrum,
                           progress);
  }
  if (spectrum.on_gpu) {
    setup.backend().wait_for(setup.options().execution.stream);
  } else if (const auto cpu = quicker_on_cpu(setup, curves, spectrum.precision)) {
    return fill_periodogram(*cpu, curves, trials, out, progress);
  }

  run_job(setup, curves, spectrum.precision, progress, [&](Chunk& chunk, Worker& worker) {
    for (const Row& row : chunk.rows) {
      if (row.status != Status::ok) worker.blank(spectrum, row.curve * row_size, row_size);
    }
    std::int64_t written = 0;
    for (Task& task : chunk.tasks) {
      task.index = chunk.rows[task.index].curve * row_size + written;
      written = (written + task.count) % row_size;
    }
    share_scans(chunk.tasks);
    worker.periodogram(chunk.tasks, spectrum);
  });
}

/// The statistics go together, and each other method is a step of its own.
std::vector<Peaks> peaks_of(const Setup& setup, const Curves& curves, const Progress& progress) {
  const bool any_scanned = !setup.statistics().empty();
  const auto steps = static_cast<double>(setup.methods().size() - setup.statistics().size() +
                                         (any_scanned ? 1 : 0));
  double done = 0;
  const auto next_step = [&] { return part_of(progress, done++ / steps, 1 / steps); };
  std::vector<Peaks> scanned =
      any_scanned ? find_peaks(setup, curves, next_step()) : std::vector<Peaks>{};
  std::vector<Peaks> results;
  auto next_scanned = scanned.begin();
  for (const Method& method : setup.methods()) {
    const auto* boxes = std::get_if<BLS>(&method);
    if (is_statistic(method)) {
      results.push_back(std::move(*next_scanned++));
      if (boxes != nullptr) describe_boxes(setup, *boxes, curves, results.back());
    } else if (boxes != nullptr) {
      results.push_back(find_transits(setup, *boxes, curves, next_step()));
    } else {
      results.push_back(choose_periods(setup, std::get<Auto>(method), curves, next_step()));
    }
  }
  return results;
}

void require_own_grid(const Method& method, const Frequencies& frequencies) {
  require(!std::holds_alternative<BLS>(method) || is_statistic(method) ||
              !std::holds_alternative<AutoGrid>(frequencies),
          "periodogram: give BLS its frequencies, such as those of transit_frequencies()");
}

std::int64_t memory_of(int gpu) {
  if (gpu == kHost) return host_memory();
  const int index = Device{Device::Kind::cuda, gpu}.resolved().index;
  return std::ranges::find(gpu_census().usable, index, &Gpu::index)->memory;
}

}  // namespace

void check(const Method& method) {
  constexpr int kMostSignals = 20;
  statistics_of({&method, 1});
  if (const auto* choice = std::get_if<Auto>(&method)) {
    require(choice->signals >= 1 && choice->signals <= kMostSignals,
            "Auto: signals must be from 1 to ", kMostSignals, ", not ", choice->signals);
  } else if (!is_statistic(method)) {
    check_transits(std::get<BLS>(method));
  }
}

Grid automatic_grid(const Curves& curves, const AutoGrid& rule) {
  const Method any = Window{};
  Options options;
  options.execution.device =
      curves.gpu == kHost ? Device{Device::Kind::cpu} : Device{Device::Kind::cuda, curves.gpu};
  Grid cover{kInfinity, kInfinity, 0};
  double top = 0;
  visit_rows(Setup("automatic_grid", {&any, 1}, rule, options, Setup::Purpose::spectrum), curves,
             [&](const Row& row) {
               if (row.axis.size == 0) return;
               cover.start = std::min(cover.start, row.axis.start);
               cover.step = std::min(cover.step, row.axis.step);
               top = std::max(top, row.axis.frequency(row.axis.size - 1));
             });
  require(top > 0, "automatic_grid: no curve has enough points, and a period within the limits");
  const double steps = std::round((top - cover.start) / cover.step);
  require(steps < kMostTrials, "automatic_grid: covering every curve takes ", steps,
          " trials; the limit is 2^40");
  cover.size = static_cast<std::int64_t>(steps) + 1;
  return cover;
}

std::vector<Peaks> search(const Curves& curves, std::span<const Method> methods,
                          const Frequencies& frequencies, const Options& options) {
  return peaks_of(
      Setup("search", methods, frequencies, near_to(curves, options), Setup::Purpose::peaks),
      curves, options.execution.progress);
}

Peaks search(const Curves& curves, const Method& method, const Frequencies& frequencies,
             const Options& options) {
  return std::move(search(curves, std::span(&method, 1), frequencies, options).front());
}

PeriodogramShape periodogram_shape(const Curves& curves, const Frequencies& frequencies,
                                   const Options& options, int value_bytes, int gpu) {
  const std::int64_t trials = trials_in(shared_by_all(curves, frequencies));
  const auto derivatives = std::max<std::int64_t>(1, std::ssize(options.period_derivatives));
  const double each = static_cast<double>(derivatives) * static_cast<double>(trials);
  const double gigabytes = 1e-9 * static_cast<double>(curves.size()) * each * value_bytes;
  const double available = 1e-9 * static_cast<double>(memory_of(gpu));
  require(gigabytes <= available, "periodogram: ", curves.size(), " curves on ", each,
          " trials need ", std::ceil(gigabytes), " GB, and there are only ",
          std::floor(available * 10) / 10,
          " GB of memory. search() finds the peaks without holding a spectrum");
  return {curves.size(), derivatives, trials};
}

void periodogram(const Curves& curves, const Method& method, const Frequencies& frequencies,
                 const Options& options, const Output& out) {
  require_own_grid(method, frequencies);
  const Frequencies shared = shared_by_all(curves, frequencies);
  const Setup setup("periodogram", {&method, 1}, shared, near_to(curves, options),
                    Setup::Purpose::spectrum);
  fill_periodogram(setup, curves, trials_in(shared), out, options.execution.progress);
}

std::vector<double> periodogram(const Curves& curves, const Method& method,
                                const Frequencies& frequencies, const Options& options) {
  require_own_grid(method, frequencies);
  const Frequencies shared = shared_by_all(curves, frequencies);
  std::vector<double> values(periodogram_shape(curves, shared, options).size());
  periodogram(curves, method, shared, options, {std::span(values)});
  return values;
}

struct Plan::State {
  std::vector<Method> methods;
  std::vector<double> list;
  Frequencies frequencies;
  Options options;
  mutable Once<std::unique_ptr<Setup>> setups[2];  ///< By purpose.

  [[nodiscard]] Progress progress_or_own(const Progress& given) const {
    return given ? given : options.execution.progress;
  }

  [[nodiscard]] const Setup& setup(Setup::Purpose purpose) const {
    return *setups[static_cast<int>(purpose)].get([&] {
      const char* caller = purpose == Setup::Purpose::peaks ? "search" : "periodogram";
      return std::make_unique<Setup>(caller, methods, frequencies, options, purpose);
    });
  }
};

Plan::Plan(std::span<const Method> methods, const Frequencies& frequencies,
           const Options& options) {
  auto state = std::make_shared<State>();
  state->methods.assign(methods.begin(), methods.end());
  state->frequencies = frequencies;
  state->options = options;
  auto* lists = std::get_if<ListPerCurve>(&state->frequencies);
  auto* list = lists != nullptr ? &lists->frequencies
                                : std::get_if<std::span<const double>>(&state->frequencies);
  if (list != nullptr) {
    state->list.assign(list->begin(), list->end());
    *list = state->list;
  }
  state_ = std::move(state);
}

std::vector<Peaks> Plan::search(const Curves& curves, const Progress& progress) const {
  return peaks_of(state_->setup(Setup::Purpose::peaks), curves, state_->progress_or_own(progress));
}

void Plan::periodogram(const Curves& curves, const Output& out, const Progress& progress) const {
  for (const Method& method : state_->methods) require_own_grid(method, state_->frequencies);
  const Frequencies shared = shared_by_all(curves, state_->frequencies);
  if (std::holds_alternative<AutoGrid>(state_->frequencies)) {
    Plan(state_->methods, shared, state_->options).periodogram(curves, out, progress);
  } else {
    fill_periodogram(state_->setup(Setup::Purpose::spectrum), curves, trials_in(shared), out,
                     state_->progress_or_own(progress));
  }
}

}  // namespace epicycle
