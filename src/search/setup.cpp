#include "search/setup.hpp"

#include <algorithm>
#include <cmath>

#include "runtime/host.hpp"
#include "runtime/require.hpp"
#include "search/statistics/statistic.hpp"

namespace epicycle::periods {
namespace {

void validate(const Options& options, const char* caller) {
  require(options.peaks >= 1 && options.peaks <= kMostPeaks, caller, ": peaks must be from 1 to ",
          kMostPeaks, ", not ", options.peaks);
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

/// On simulated eclipses, 5 trials per peak width lose 3% of the periods at 20 bins and 7% at 50.
Frequencies suited_to(std::span<const Statistic> statistics, Frequencies frequencies) {
  constexpr double kFinest = 12;
  auto* rule = std::get_if<AutoGrid>(&frequencies);
  if (rule == nullptr || rule->oversampling) return frequencies;
  double oversampling = AutoGrid::kUsualOversampling;
  for (const Statistic& statistic : statistics)
    oversampling = std::clamp(statistic.bins / 2.0, oversampling, kFinest);
  rule->oversampling = oversampling;
  return frequencies;
}

}  // namespace

Setup::Setup(const char* caller, std::span<const Method> methods, const Frequencies& frequencies,
             Options options, Purpose purpose)
    : caller_(caller),
      purpose_(purpose),
      frequencies_(frequencies),
      options_(std::move(options)),
      methods_(methods.begin(), methods.end()),
      statistics_(statistics_of(methods)),
      trials_(std::make_shared<Trials>(
          purpose == Purpose::peaks ? suited_to(statistics_, frequencies) : frequencies,
          options_.masks,
          purpose == Purpose::peaks ? Trials::Order::sorted : Trials::Order::as_given)) {
  validate(options_, caller);
  require(!methods.empty(), caller, ": give at least one method");
  require((options_.engine != Engine::nufft && options_.engine != Engine::winding) ||
              trials_->list().empty(),
          caller, ": the nufft and winding engines need evenly spaced frequencies");
  require(purpose == Purpose::spectrum || !trials_->curves(), caller,
          ": a list of frequencies for each curve is for periodograms only");
  for (const Method& method : methods) {
    if (is_statistic(method)) continue;
    check(method);
    const auto* choice = std::get_if<Auto>(&method);
    require(
        std::ranges::all_of(options_.period_derivatives, [](double each) { return each == 0; }),
        caller,
        ": period derivatives need a method such as Lomb-Scargle, not auto or BLS without bins");
    require(choice == nullptr || purpose == Purpose::peaks, caller,
            ": auto compares candidates, and has no spectrum");
    require(choice == nullptr || choice->signals <= options_.peaks, caller,
            ": there must be at least as many peaks as signals");
  }
  if (options_.period_derivatives.empty()) options_.period_derivatives.push_back(0);
  for (const Statistic& statistic : statistics_) {
    if (std::ranges::count(treatments_, statistic.treatment) == 0)
      treatments_.push_back(statistic.treatment);
  }
  Device& device = options_.execution.device;
  const bool automatic = device.kind == Device::Kind::automatic;
  device = device.resolved();
  may_leave_gpu_ = automatic && device.kind == Device::Kind::cuda;
  backend_ =
      device.kind == Device::Kind::cuda ? cuda_backend(device.index, *trials_) : cpu_backend();
}

Setup Setup::on_cpu() const {
  Setup moved = *this;
  moved.options_.execution.device = {Device::Kind::cpu};
  moved.backend_ = cpu_backend();
  moved.may_leave_gpu_ = false;
  return moved;
}

void Setup::require_usable(const Curves& curves) const {
  periods::validate(curves, caller_);
  require_reach(curves.gpu, "the curves are");
  const std::int64_t lists = trials_->curves().value_or(curves.size());
  require(lists == curves.size(), caller_, ": ", curves.size(), " curves but ", lists,
          " lists of frequencies");
}

int Setup::threads() const {
  return options_.execution.threads > 0 ? options_.execution.threads : host_threads();
}

Task Setup::blank_task() const {
  Task task{};
  task.screening.peaks = purpose_ == Purpose::peaks ? options_.peaks : 0;
  task.screening.refine = options_.refine;
  return task;
}

void Setup::add_tasks(Task whole, Precision precision, std::vector<Task>& tasks) const {
  for (const double derivative : options_.period_derivatives) {
    whole.derivative = derivative;
    whole.count = static_cast<int>(std::min<std::int64_t>(whole.axis.size, kLongestTask));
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

void Setup::plan(Task& task, Precision precision) const {
  plan_scan(task, backend_->machine(), options_.engine, precision);
  if (task.screening.peaks > 0) plan_screening(task, backend_->machine());
}

Recipe Setup::recipe() const {
  return {treatments_.data(), static_cast<int>(treatments_.size()), options_.thin,
          options_.use_errors, trials_->follows_spacing()};
}

void Setup::require_reach(int gpu, const char* what) const {
  const Device& device = options_.execution.device;
  require(gpu == kHost || (device.kind == Device::Kind::cuda && device.index == gpu), caller_, ": ",
          what, " on cuda:", gpu, ", but the device is ", device.name());
}

Options near_to(const Curves& curves, Options options) {
  if (curves.gpu != kHost && options.execution.device.kind == Device::Kind::automatic) {
    options.execution.device = {Device::Kind::cuda, curves.gpu};
  }
  return options;
}

}  // namespace epicycle::periods
