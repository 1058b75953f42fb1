#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "epicycle/device.hpp"

namespace epicycle {

/// The threads of one library call: the caller, and helpers that start when there is work for them.
///
/// No thread outlives the call, so a process may fork between calls, and calls on different threads
/// share nothing. The first exception on any thread stops the others at their next checkpoint.
class Crew {
 public:
  /// `total_work` is what the calls to advance() will add up to.
  Crew(int threads, Progress progress, double total_work);
  ~Crew();
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  /// Runs body(0) ... body(count - 1). Loops may nest: a free thread joins the outermost one that
  /// has items left, so an inner loop is shared only when there is nothing else to do.
  void for_each(std::int64_t count, const std::function<void(std::int64_t)>& body);

  /// Counts finished work, and is a checkpoint.
  void advance(double work);

  /// Reports progress if it is due, and throws if the call has failed.
  void checkpoint();

 private:
  struct Loop {
    const std::function<void(std::int64_t)>* body = nullptr;
    std::int64_t count = 0;
    std::int64_t started = 0;
    std::int64_t finished = 0;
  };
  using Lock = std::unique_lock<std::mutex>;
  using Clock = std::chrono::steady_clock;

  void recruit(std::int64_t items);
  void help();
  void run_next(Loop& loop, Lock& lock);
  void run_unlocked(Lock& lock, const std::function<void()>& step);

  int threads_;
  Progress progress_;
  double total_work_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point last_report_ = Clock::now();
  std::atomic<double> work_done_ = 0;
  std::atomic<bool> failed_ = false;

  std::mutex mutex_;  // Guards everything below.
  std::condition_variable changed_;
  std::vector<Loop*> open_;  // Loops with items not yet started, outermost first.
  std::vector<std::thread> helpers_;
  std::exception_ptr error_;
  int idle_ = 0;
  bool dismissed_ = false;
};

}  // namespace epicycle
