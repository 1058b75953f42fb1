// What the driver asks of a device. Everything above this line is written once for all of them.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

#include "runtime/crew.hpp"
#include "search/harmonics/exact.hpp"
#include "search/peaks/climb.hpp"
#include "search/peaks/shortlist.hpp"
#include "search/plan.hpp"
#include "search/prepare/batch.hpp"
#include "search/trials.hpp"

namespace epicycle::periods {

/// Where a periodogram goes. A task's values start at element Task::index.
struct Spectrum {
  static constexpr int kNaNByte = 0xff;  ///< A float of either size made of these is a NaN.

  void* data;
  Precision precision;
  bool on_gpu = false;

  [[nodiscard]] std::size_t value_bytes() const {
    return precision == Precision::float32 ? sizeof(float) : sizeof(double);
  }

  [[nodiscard]] std::byte* at(std::int64_t index) const {
    return static_cast<std::byte*>(data) + index * value_bytes();
  }
};

/// A fit to ask for.
struct FitRequest {
  const Task* task;
  double frequency;
  double derivative;
};

/// One host thread's use of a device, for one chunk of curves.
class Worker {
 public:
  virtual ~Worker() = default;

  /// The results point into the device's memory, which is theirs while the worker lives.
  virtual PreparedCurves prepare(const Curves& curves, std::int64_t begin, std::int64_t end,
                                 const Recipe& recipe) = 0;

  /// Scans each task and, if the outcome is usable, confirms and ranks its peaks. All the tasks ask
  /// for the same number of peaks, and `peaks` has that many for each.
  virtual void search(std::span<const Task> tasks, std::span<Outcome> outcomes,
                      std::span<Peak> peaks) = 0;

  virtual void periodogram(std::span<const Task> tasks, const Spectrum& spectrum) = 0;

  /// Sets `count` of a periodogram's values to NaN.
  virtual void blank(const Spectrum& spectrum, std::int64_t first, std::int64_t count) = 0;

  /// For tasks whose model has a shared signal.
  virtual void describe(std::span<const FitRequest> requests, std::span<Fit> fits) = 0;
};

/// A device, for as long as a plan lives.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual const Machine& machine() const = 0;

  /// Returns when the caller's stream has finished with arrays on the device.
  virtual void wait_for(void* /*stream*/) const {}

  /// May be called from several threads at once.
  [[nodiscard]] virtual std::unique_ptr<Worker> worker(Crew& crew) const = 0;
};

std::unique_ptr<Backend> cpu_backend();
std::unique_ptr<Backend> cuda_backend(int device, const Trials& trials);

}  // namespace epicycle::periods
