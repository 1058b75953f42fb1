// What every call on a batch has in common: cutting it into chunks, and on some thread preparing
// each chunk and turning it into tasks.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "search/setup.hpp"

namespace epicycle::periods {

/// One method on one curve.
struct Row {
  std::int64_t curve;
  int method;
  Status status;
  Sampling sampling;
  Axis axis;
  const Task* task;  ///< The first of its tasks, if the status is ok.
};

struct Chunk {
  std::vector<Row> rows;
  std::vector<Task>
      tasks;  ///< Task::index is the row's, and a row's tasks cover its trials in order.
};

/// For device "auto": the setup on the CPU, if the cost model expects that to beat the GPU. A GPU's
/// tiles cannot grow with a curve, so very long curves are spread far more often there.
std::optional<Setup> quicker_on_cpu(const Setup& setup, const Curves& curves, Precision precision);

/// Calls `process` once for each chunk, on several threads. Throws first if the curves are wrong.
void run_job(const Setup& setup, const Curves& curves, Precision precision,
             const Progress& progress, const std::function<void(Chunk&, Worker&)>& process);

/// Calls `visit` with each row, one at a time, and scans nothing.
void visit_rows(const Setup& setup, const Curves& curves,
                const std::function<void(const Row&)>& visit);

}  // namespace epicycle::periods
