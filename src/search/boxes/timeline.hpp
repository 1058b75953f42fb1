// For a CPU's scan of a dense curve, where many points in a row share a bin.
//
// The points' words are summed once, in order of time. A trial then looks up that running sum at
// each edge of each turn, and never visits the points between.
#pragma once

#include <vector>

#include "search/boxes/box.hpp"

namespace epicycle::periods {

/// A BoxWords that adds in one step. Weights are not negative, so nothing carries between the two.
template <class T>
using WordPair = std::conditional_t<sizeof(T) == sizeof(float), std::uint64_t,
                                    typename VectorOf<std::uint64_t, 16>::type>;

/// What looking up a trial's edges costs, in points added to their bins. The share `crowded` of
/// them fall among close points, and take a search.
inline double timeline_steps(const BoxBins& bins, double last_time, double crowded = 0) {
  constexpr double kPerEdge = 2.6;
  constexpr double kPerSearch = 70;
  return (kPerEdge + kPerSearch * crowded) * (last_time * bins.frequency + 1) * bins.count;
}

template <class T>
class Timeline {
 public:
  /// No time may be negative.
  explicit Timeline(const BoxPoints<T>& points);

  [[nodiscard]] double steps(const BoxBins& bins) const {
    return timeline_steps(bins, points_.back().time, crowded_);
  }

  /// Writes the sum of the bins before each bin. Points fall exactly where BoxBins::of() puts them.
  void running_sums(const BoxBins& bins, WordPair<T>* sums) const;

 private:
  struct Point {
    double time;
    BoxWords<T> words;
  };

  /// Time is counted in ticks, and cut into slots that are short enough to hold about one point.
  static constexpr int kTickBits = 32;

  /// Its points, give or take the rounding of an edge, lie in its ticks `start` to `start + width`.
  /// An edge anywhere else has all of them on one side.
  struct Slot {
    WordPair<T> before;  ///< The sum of the points that are surely before the slot.
    std::uint32_t start;
    std::uint32_t width;
  };

  void cut_into(std::int64_t slots);

  /// For an edge among a slot's points.
  [[nodiscard]] WordPair<T> sum_before(std::int64_t edge, const BoxBins& bins, int turn,
                                       int bin) const;

  std::vector<Point> points_;
  double ticks_per_day_ = 0;
  double crowded_ = 0;  ///< The share of the time that lies among a slot's points.
  std::vector<Slot> slots_;
  std::vector<int> first_points_;  ///< By slot: the first that is not in its `before`.
};

}  // namespace epicycle::periods
