// What search() and periodogram() have in common: checking a call, cutting its curves into chunks,
// and turning each chunk into tasks on some thread.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "search/backend.hpp"

namespace epicycle::periods {

/// One method on one curve.
struct Row {
  std::int64_t curve;
  int method;
  Status status;
  std::int64_t points;
};

struct Chunk {
  std::vector<Row> rows;
  std::vector<Task> tasks;  ///< Task::index is the row's, and a row's tasks cover its trials.
};

class Job {
 public:
  /// `peaks` is 0 for a periodogram. Throws if anything about the call is wrong.
  Job(const char* caller, const Curves& curves, std::span<const Method> methods,
      const Frequencies& frequencies, const Options& options, int peaks, Precision precision);

  /// Calls `process` once for each chunk, on several threads.
  void run(const std::function<void(Chunk&, Worker&)>& process) const;

  /// Plans a task whose range or precision has changed.
  void plan(Task& task, Precision precision) const;

  /// Adds tasks that cover all of `whole`'s axis, at every derivative. Its Screening::peaks is
  /// kept.
  void add_tasks(Task whole, Precision precision, std::vector<Task>& tasks) const;

  /// At least one.
  [[nodiscard]] std::span<const double> derivatives() const { return derivatives_; }

 private:
  struct Span {
    std::int64_t begin;
    std::int64_t end;
    double seconds;
  };

  [[nodiscard]] double estimated_seconds(std::int64_t index) const;
  [[nodiscard]] Task blank_task() const;
  [[nodiscard]] Chunk prepare(const Span& span, Worker& worker) const;

  const Curves& curves_;
  const Options& options_;
  int peaks_;
  Precision precision_;
  std::vector<Statistic> statistics_;
  std::vector<Treatment> treatments_;  ///< The distinct ones.
  std::vector<double> derivatives_;
  Trials trials_;
  std::unique_ptr<Backend> backend_;
  std::vector<Span> spans_;
};

}  // namespace epicycle::periods
