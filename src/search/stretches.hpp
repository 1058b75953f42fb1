#pragma once

#include <numeric>
#include <vector>

#include "runtime/crew.hpp"
#include "runtime/lanes.hpp"

namespace epicycle::periods {

/// Loops over a curve's points. A long one is cut into stretches, which a crew shares. Their length
/// is fixed and their results are joined in order, so threads cannot change the rounding.
class Stretches {
 public:
  /// A GPU thread takes only curves that fit one stretch.
  static constexpr int kPoints = 1 << 15;

  /// On this thread alone.
  Stretches() = default;
  explicit Stretches(Crew& crew) : crew_(&crew) {}

  /// Joins the results of body(from, to), by join(earlier, later).
  template <class Body, class Join>
  [[nodiscard]] EPICYCLE_INLINE auto reduce(int begin, int end, Body body, Join join) const {
#ifndef __CUDA_ARCH__
    if (end - begin > kPoints) return reduce_several(begin, end, body, join);
#endif
    return body(begin, end);
  }

  /// Sums start from Sum{}, and add(sum, i) takes point i into one.
  template <class Sum, class Add>
  [[nodiscard]] EPICYCLE_INLINE Sum total(int begin, int end, Add add) const {
    const auto body = [=](int from, int to) {
      Sum sum{};
      for (int i = from; i < to; ++i) add(sum, i);
      return sum;
    };
    return reduce(begin, end, body, [](const Sum& a, const Sum& b) { return a + b; });
  }

  template <class Visit>
  EPICYCLE_INLINE void each(int begin, int end, Visit visit) const {
    static_cast<void>(total<int>(begin, end, [=](int& /*nothing*/, int i) { visit(i); }));
  }

 private:
  template <class Body, class Join>
  [[nodiscard]] auto reduce_several(int begin, int end, Body body, Join join) const {
    std::vector<decltype(body(begin, end))> results(ceil_div(end - begin, kPoints));
    const auto run = [&](std::int64_t stretch) {
      const int from = begin + static_cast<int>(stretch) * kPoints;
      results[stretch] = body(from, smaller(from + kPoints, end));
    };
    if (crew_ != nullptr) {
      crew_->for_each(std::ssize(results), run);
    } else {
      for (std::int64_t stretch = 0; stretch < std::ssize(results); ++stretch) run(stretch);
    }
    return std::accumulate(results.begin() + 1, results.end(), results.front(), join);
  }

  Crew* crew_ = nullptr;
};

}  // namespace epicycle::periods
