#include "search/significance.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/cpu/scratch.hpp"
#include "search/median.hpp"

namespace epicycle::periods {

double Yardstick::measure(double score, double reported) const {
  return spread > 0 ? std::abs((of_reported ? reported : score) - centre) / spread : kNaN;
}

Yardstick mean_and_deviation(const Moments<double>& moments) {
  const double mean = moments.sum / moments.count;
  const double variance = moments.sum_of_squares / moments.count - mean * mean;
  return {mean, moments.count > 1 && variance > 0 ? std::sqrt(variance) : 0, false};
}

Yardstick median_and_mad(const Setup& setup, Task task, Worker& worker) {
  const std::int64_t derivatives = std::ssize(setup.options().period_derivatives);
  if (task.axis.list == nullptr) {
    const std::int64_t stride = ceil_div(task.axis.size * derivatives, kMostTrialsHeld);
    task.axis.step *= static_cast<double>(stride);
    task.axis.size = ceil_div(task.axis.size, stride);
  }
  task.screening = {};
  task.work = 0;
  std::vector<Task> tasks;
  setup.add_tasks(task, Precision::float64, tasks);
  std::int64_t size = 0;
  for (Task& piece : tasks) piece.index = std::exchange(size, size + piece.count);
  const Scratch<double> spectrum(size);
  worker.periodogram(tasks, {spectrum.data(), Precision::float64});

  return median_and_mad({spectrum.data(), static_cast<std::size_t>(size)});
}

Yardstick median_and_mad(std::span<double> spectrum) {
  const std::span unmasked(spectrum.begin(), std::ranges::remove_if(spectrum, [](double value) {
                                               return std::isnan(value);
                                             }).begin());
  if (unmasked.empty()) return {0, 0, true};
  const double median = median_of(unmasked);
  for (double& value : unmasked) value = std::abs(value - median);
  return {median, median_of(unmasked), true};
}

}  // namespace epicycle::periods
