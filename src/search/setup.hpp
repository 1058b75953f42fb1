#pragma once

#include <memory>
#include <span>
#include <vector>

#include "search/backend.hpp"

namespace epicycle::periods {

/// Everything about a call but its curves: checked, flattened and on its device.
class Setup {
 public:
  enum class Purpose : std::uint8_t { peaks, spectrum };

  /// Throws if anything is wrong. `caller` starts the message. A list of frequencies must outlive
  /// it.
  Setup(const char* caller, std::span<const Method> methods, const Frequencies& frequencies,
        Options options, Purpose purpose);

  /// Whether a GPU was taken for "auto", so that the CPU may stand in where it is quicker.
  [[nodiscard]] bool may_leave_gpu() const { return may_leave_gpu_; }
  [[nodiscard]] Setup on_cpu() const;

  /// What a curve's tasks have in common, whatever the curve and the statistic.
  [[nodiscard]] Task blank_task() const;

  /// Adds tasks that cover all of `whole`'s axis, at every derivative.
  void add_tasks(Task whole, Precision precision, std::vector<Task>& tasks) const;

  /// Plans a task whose range or precision has changed.
  void plan(Task& task, Precision precision) const;

  [[nodiscard]] Recipe recipe() const;
  [[nodiscard]] const char* caller() const { return caller_; }
  [[nodiscard]] Purpose purpose() const { return purpose_; }
  /// With the device resolved, and at least one period derivative.
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] std::span<const Method> methods() const { return methods_; }
  /// Of the methods that are statistics.
  [[nodiscard]] std::span<const Statistic> statistics() const { return statistics_; }
  [[nodiscard]] const Frequencies& frequencies() const { return frequencies_; }
  [[nodiscard]] const Trials& trials() const { return *trials_; }
  [[nodiscard]] const Backend& backend() const { return *backend_; }

  /// Throws unless the memory of `gpu`, or the host's, is within this device's reach.
  void require_reach(int gpu, const char* what) const;

  /// Throws unless the curves are well formed, within reach, and as many as any lists of trials.
  void require_usable(const Curves& curves) const;

  /// As asked, or else every core.
  [[nodiscard]] int threads() const;

 private:
  const char* caller_;
  Purpose purpose_;
  Frequencies frequencies_;
  Options options_;
  std::vector<Method> methods_;
  std::vector<Statistic> statistics_;
  std::vector<Treatment> treatments_;  ///< The distinct ones.
  std::shared_ptr<const Trials> trials_;
  std::shared_ptr<const Backend> backend_;
  bool may_leave_gpu_ = false;
};

/// The options, with "auto" for the device meaning the one that holds the curves, if any does.
Options near_to(const Curves& curves, Options options);

}  // namespace epicycle::periods
