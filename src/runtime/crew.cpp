#include "runtime/crew.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

namespace epicycle {
namespace {

constexpr std::chrono::milliseconds kReportInterval{50};

/// How many loops the running thread is inside.
thread_local int nesting = 0;

}  // namespace

Crew::Crew(int threads, Progress progress, double total_work)
    : threads_(threads), progress_(std::move(progress)), total_work_(total_work) {}

Crew::~Crew() {
  {
    const Lock lock(mutex_);
    dismissed_ = true;
  }
  changed_.notify_all();
  for (auto& helper : helpers_) helper.join();
}

void Crew::for_each(std::int64_t count, const std::function<void(std::int64_t)>& body) {
  if (count <= 1 || threads_ == 1) {
    for (std::int64_t i = 0; i < count; ++i) body(i);
    return;
  }
  Loop loop{&body, count};
  Lock lock(mutex_);
  open_.push_back(&loop);
  recruit(count - 1);
  while (loop.started < count) run_next(loop, lock);
  while (loop.finished < count) {
    // Inside another loop's item this thread's scratch memory is in use, so it only waits.
    if (nesting == 0 && !open_.empty()) {
      run_next(*open_.front(), lock);
    } else if (changed_.wait_for(lock, kReportInterval) == std::cv_status::timeout) {
      run_unlocked(lock, [this] { checkpoint(); });
    }
  }
  if (error_) std::rethrow_exception(error_);
}

void Crew::advance(double work) {
  work_done_.fetch_add(work, std::memory_order_relaxed);
  checkpoint();
}

void Crew::checkpoint() {
  if (failed_.load(std::memory_order_relaxed)) {
    const Lock lock(mutex_);
    std::rethrow_exception(error_);
  }
  if (!progress_ || std::this_thread::get_id() != caller_) return;
  if (const auto now = Clock::now(); now - last_report_ >= kReportInterval) {
    last_report_ = now;
    progress_(std::min(1.0, work_done_.load(std::memory_order_relaxed) / total_work_));
  }
}

void Crew::recruit(std::int64_t items) {
  if (idle_ > 0) changed_.notify_all();
  try {
    while (idle_ < items && std::ssize(helpers_) + 1 < threads_) {
      helpers_.emplace_back([this] { help(); });
      ++idle_;
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The system allows no more threads. Those we have will do the work.
  }
}

void Crew::help() {
  Lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return dismissed_ || !open_.empty(); });
    if (dismissed_) return;
    --idle_;
    run_next(*open_.front(), lock);
    ++idle_;
  }
}

void Crew::run_next(Loop& loop, Lock& lock) {
  const std::int64_t item = loop.started++;
  if (loop.started == loop.count) std::erase(open_, &loop);
  ++nesting;
  if (!error_) run_unlocked(lock, [&] { (*loop.body)(item); });
  --nesting;
  if (++loop.finished == loop.count) changed_.notify_all();
}

void Crew::run_unlocked(Lock& lock, const std::function<void()>& step) {
  std::exception_ptr thrown;
  lock.unlock();
  try {
    step();
  } catch (...) {
    thrown = std::current_exception();
  }
  lock.lock();
  if (thrown && !error_) {
    error_ = thrown;
    failed_ = true;
  }
}

}  // namespace epicycle
