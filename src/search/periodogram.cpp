#include <algorithm>
#include <cmath>

#include "epicycle/search.hpp"
#include "runtime/host.hpp"
#include "runtime/require.hpp"
#include "search/job.hpp"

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
  const auto* grid = std::get_if<Grid>(&shared);
  if (grid == nullptr) return std::ssize(std::get<std::span<const double>>(shared));
  check(*grid);
  return grid->size;
}

template <class T>
void fill_periodogram(const Curves& curves, const Method& method, const Frequencies& frequencies,
                      const Options& options, std::span<T> out) {
  constexpr auto kPrecision = sizeof(T) == sizeof(float) ? Precision::float32 : Precision::float64;
  const Frequencies shared = shared_by_all(curves, frequencies);
  const Job job("periodogram", curves, {&method, 1}, shared, options, 0, kPrecision);
  const std::int64_t row_size = trials_in(shared) * std::ssize(job.derivatives());
  require(std::ssize(out) % row_size == 0 && std::ssize(out) / row_size == curves.size(),
          "periodogram: the output needs ", curves.size(), " rows of ", row_size,
          " values, but has ", out.size(), " in all");
  job.run([&](Chunk& chunk, Worker& worker) {
    for (const Row& row : chunk.rows) {
      if (row.status != Status::ok) std::fill_n(&out[row.curve * row_size], row_size, T{kNaN});
    }
    // A row's tasks follow each other in the order of its values.
    std::int64_t written = 0;
    for (Task& task : chunk.tasks) {
      task.index = chunk.rows[task.index].curve * row_size + written;
      written = (written + task.count) % row_size;
    }
    worker.periodogram(chunk.tasks, {out.data(), kPrecision});
  });
}

}  // namespace

PeriodogramShape periodogram_shape(const Curves& curves, const Frequencies& frequencies,
                                   const Options& options, int value_bytes) {
  const std::int64_t trials = trials_in(shared_by_all(curves, frequencies));
  const auto derivatives = std::max<std::int64_t>(1, std::ssize(options.period_derivatives));
  const double gigabytes = 1e-9 * static_cast<double>(curves.size()) *
                           static_cast<double>(derivatives * trials) * value_bytes;
  const double available = 1e-9 * static_cast<double>(host_memory());
  require(gigabytes <= available, "periodogram: ", curves.size(), " curves on ",
          derivatives * trials, " trials need ", std::ceil(gigabytes), " GB, and there are only ",
          std::floor(available * 10) / 10,
          " GB of memory. search() finds the peaks without holding a spectrum");
  return {curves.size(), derivatives, trials};
}

void periodogram(const Curves& curves, const Method& method, const Frequencies& frequencies,
                 const Options& options, std::span<double> out) {
  fill_periodogram(curves, method, frequencies, options, out);
}

void periodogram(const Curves& curves, const Method& method, const Frequencies& frequencies,
                 const Options& options, std::span<float> out) {
  fill_periodogram(curves, method, frequencies, options, out);
}

std::vector<double> periodogram(const Curves& curves, const Method& method,
                                const Frequencies& frequencies, const Options& options) {
  const Frequencies shared = shared_by_all(curves, frequencies);
  std::vector<double> out(periodogram_shape(curves, shared, options).size());
  periodogram(curves, method, shared, options, std::span(out));
  return out;
}

}  // namespace epicycle
