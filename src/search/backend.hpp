// What the driver asks of a device. Everything above this line is written once for all of them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "runtime/crew.hpp"
#include "search/peaks/climb.hpp"
#include "search/peaks/shortlist.hpp"
#include "search/plan.hpp"
#include "search/trials.hpp"

namespace epicycle::periods {

/// Where a periodogram goes. A task's values start at element Task::index.
struct Spectrum {
  void* data;
  Precision precision;
};

/// One host thread's use of a device, for one chunk of curves.
class Worker {
 public:
  virtual ~Worker() = default;

  /// Host memory for the chunk's prepared curves.
  virtual std::span<std::byte> reserve(std::size_t bytes) = 0;

  /// Makes the part of that memory which was filled available to the device.
  virtual void upload(std::span<const std::byte> filled) = 0;

  /// Scans each task and, if the outcome is usable, confirms and ranks its peaks. All the tasks ask
  /// for the same number of peaks, and `peaks` has that many for each.
  virtual void search(std::span<const Task> tasks, std::span<Outcome> outcomes,
                      std::span<Peak> peaks) = 0;

  virtual void periodogram(std::span<const Task> tasks, const Spectrum& spectrum) = 0;
};

/// A device, for the length of one call.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const Machine& machine() const = 0;

  /// May be called from several threads at once.
  [[nodiscard]] virtual std::unique_ptr<Worker> worker(Crew& crew) const = 0;
};

std::unique_ptr<Backend> cpu_backend();
std::unique_ptr<Backend> cuda_backend(int device, const Trials& trials);

}  // namespace epicycle::periods
