#include "runtime/crew.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

namespace epicycle {
namespace {

TEST(Crew, NestedLoopsRunEveryItemOnceOnNoMoreThreadsThanAllowed) {
  constexpr std::int64_t kOuter = 7;
  constexpr std::int64_t kInner = 500;
  Crew crew(3, {}, 1);
  std::vector<int> runs(kOuter * kInner);
  std::vector<std::thread::id> threads(runs.size());
  crew.for_each(kOuter, [&](std::int64_t i) {
    crew.for_each(kInner, [&](std::int64_t j) {
      ++runs[i * kInner + j];
      threads[i * kInner + j] = std::this_thread::get_id();
    });
  });
  EXPECT_EQ(std::ranges::count(runs, 1), kOuter * kInner);
  EXPECT_LE(std::set(threads.begin(), threads.end()).size(), 3U);
}

TEST(Crew, AnExceptionStopsTheOtherThreadsAndReachesTheCaller) {
  Crew crew(4, {}, 1);
  const auto body = [&](std::int64_t i) {
    if (i == 3) throw std::range_error("three");
    while (true) crew.checkpoint();
  };
  EXPECT_THROW(crew.for_each(100, body), std::range_error);
}

TEST(Crew, ProgressIsReportedOnTheCallersThreadEvenWhileItWaits) {
  const auto caller = std::this_thread::get_id();
  std::atomic<bool> helper_started = false;
  const auto report = [&](double done) {
    EXPECT_EQ(std::this_thread::get_id(), caller);
    if (done == 0.25) throw std::range_error("stop");
  };
  Crew crew(2, report, 4);
  const auto body = [&](std::int64_t /*item*/) {
    if (std::this_thread::get_id() == caller) {
      while (!helper_started) std::this_thread::yield();
      return;
    }
    helper_started = true;
    crew.advance(1);
    while (true) crew.checkpoint();
  };
  EXPECT_THROW(crew.for_each(2, body), std::range_error);
}

}  // namespace
}  // namespace epicycle
