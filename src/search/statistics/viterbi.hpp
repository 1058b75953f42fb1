#pragma once

#include "search/statistics/entropy.hpp"

namespace epicycle::periods {

/// In cells of a trial's column.
EPICYCLE_INLINE constexpr int viterbi_workspace(int bins, int levels) {
  return bins * levels + 4 * levels;
}

/// The likeliest path through the histogram that ends on the level where it began, and how many of
/// each bin's points lie near it. Among equally likely paths, the one with the most wins.
template <class Histogram>
class ViterbiScore {
  using V = typename Histogram::Real;
  using Cells = typename Histogram::Cells;

 public:
  EPICYCLE_INLINE ViterbiScore(const Histogram& histogram, const Statistic& statistic)
      : statistic_(statistic),
        levels_(statistic.treatment.levels),
        likelihood_(histogram.joint()),
        near_(histogram.workspace()),
        paths_(near_ + statistic.bins * levels_) {}

  /// Uses up the joint histogram.
  [[nodiscard]] EPICYCLE_INLINE V score(int points) const {
    V filled{};
    for (int bin = 0; bin < statistic_.bins; ++bin) filled += weigh_cells(bin, points);
    Path best{splat<V>(-kInfinity), V{}};
    for (int level = 0; level < levels_; ++level) best.take_if_better(closed_path_from(level));
    const double by_chance = (2.0 * statistic_.margin + 1) / levels_;
    return clamped((best.near / filled - by_chance) / (1 - by_chance), 0, 1);
  }

 private:
  struct Path {
    V likelihood;
    V near;

    EPICYCLE_INLINE void take_if_better(const Path& other) {
      const V top = larger(likelihood, other.likelihood);
      near = larger(likelihood == top ? near : V{}, other.likelihood == top ? other.near : V{});
      likelihood = top;
    }
  };

  [[nodiscard]] EPICYCLE_INLINE int cell(int bin, int level) const {
    return level * statistic_.bins + bin;
  }

  /// Turns a bin's counts into log-likelihoods, and the share of its points near each level.
  /// Returns 1 if it has any.
  [[nodiscard]] EPICYCLE_INLINE V weigh_cells(int bin, int points) const {
    constexpr double kEmptyCell = 1e-10;
    // Rounded to 2^-36, logarithms add exactly, so paths through the same counts tie exactly.
    constexpr double kRounder = 0x1.8p16;
    const Cells counts = paths_;
    V total{};
    for (int level = 0; level < levels_; ++level) {
      counts[level] = overlapped_cell(likelihood_, statistic_, bin, level);
      total += counts[level];
    }
    const double per_point = 1 / overlapped_points(statistic_, points);
    for (int level = 0; level < levels_; ++level) {
      V close{};
      const int last = smaller(levels_ - 1, level + statistic_.margin);
      for (int other = larger(0, level - statistic_.margin); other <= last; ++other)
        close += counts[other];
      near_[cell(bin, level)] = close / larger(total, splat<V>(1));
      likelihood_[cell(bin, level)] =
          (binary_logarithm(counts[level] * per_point + kEmptyCell) + kRounder) - kRounder;
    }
    return smaller(total, splat<V>(1));
  }

  [[nodiscard]] EPICYCLE_INLINE Path closed_path_from(int home) const {
    const int bandwidth = statistic_.bandwidth;
    Cells from = paths_;
    Cells to = paths_ + 2 * levels_;
    from[2 * home] = likelihood_[cell(0, home)];
    from[2 * home + 1] = near_[cell(0, home)];
    int low = home;
    int high = home;
    for (int bin = 1; bin < statistic_.bins; ++bin) {
      // Only the levels that can be reached from home, and can still return there.
      const int reach = bandwidth * smaller(bin, statistic_.bins - 1 - bin);
      const int next_low = larger(0, home - reach);
      const int next_high = smaller(levels_ - 1, home + reach);
      for (int level = next_low; level <= next_high; ++level) {
        const int first = larger(low, level - bandwidth);
        Path best{from[2 * first], from[2 * first + 1]};
        for (int other = first + 1; other <= smaller(high, level + bandwidth); ++other) {
          best.take_if_better({from[2 * other], from[2 * other + 1]});
        }
        to[2 * level] = best.likelihood + likelihood_[cell(bin, level)];
        to[2 * level + 1] = best.near + near_[cell(bin, level)];
      }
      const Cells done = to;
      to = from;
      from = done;
      low = next_low;
      high = next_high;
    }
    return {from[2 * home], from[2 * home + 1]};
  }

  const Statistic& statistic_;
  int levels_;
  Cells likelihood_;
  Cells near_;
  Cells paths_;  ///< Two rows of Path by level: the last bin's and this one's.
};

}  // namespace epicycle::periods
