// Finding the top of a smooth peak between trials.
#pragma once

#include <cmath>

#include "runtime/lanes.hpp"

namespace epicycle::periods {

/// A frequency and its float64 score. A score of 0 means no peak.
struct Peak {
  double frequency;
  double score;
};

/// Climbs from `best`, which is at least as high as the ends `low` and `high` and may be one of
/// them, by parabolas through the three highest points seen (Brent 1973).
template <class Score>
EPICYCLE_INLINE Peak climb(Peak low, Peak best, Peak high, double width, const Score& score) {
  // In peak widths. This near the top, the score is within 1e-12 of it.
  const double tolerance = 3e-7 * width;
  // A parabola is trusted to say "here" only if its points are about this close.
  const double probe = 3e-3 * width;
  constexpr double kGoldenSection = 0.381966;
  constexpr int kMostSteps = 40;

  Peak second = low.score > high.score ? low : high;
  Peak third = low.score > high.score ? high : low;
  for (int step = 0; step < kMostSteps; ++step) {
    const double below = low.frequency - best.frequency;
    const double above = high.frequency - best.frequency;
    const double roomier = above > -below ? above : below;
    const double to_second = second.frequency - best.frequency;
    const double to_third = third.frequency - best.frequency;
    const double a = to_second * (best.score - third.score);
    const double b = to_third * (best.score - second.score);
    double move = (to_second * a - to_third * b) / (2 * (a - b));
    if (below == 0 || above == 0) {
      // At an end of the range: see whether the spectrum rises inwards at all.
      if (step > 0) break;
      move = std::copysign(smaller(probe / 8, std::fabs(roomier) / 2), roomier);
    } else if (!(move > below && move < above)) {
      move = kGoldenSection * roomier;
    } else if (std::fabs(move) < tolerance) {
      if (std::fabs(to_second * to_third) < 2 * probe * probe) break;
      move = std::copysign(smaller(probe / 8, std::fabs(roomier) / 2), roomier);
    }
    const double frequency = best.frequency + move;
    if (frequency == best.frequency || std::fabs(roomier) < tolerance) break;

    const Peak next{frequency, score(frequency)};
    if (next.score > best.score) {
      (move > 0 ? low : high) = best;
      // The first move from an end leaves the far end as the only other distinct point.
      third = second.frequency == best.frequency ? third : second;
      second = best;
      best = next;
    } else {
      (move > 0 ? high : low) = next;
      if (next.score > second.score) {
        third = second;
        second = next;
      } else {
        third = next;
      }
    }
  }
  return best;
}

}  // namespace epicycle::periods
