#pragma once

#include <cmath>

#include "runtime/lanes.hpp"

namespace epicycle::periods {

/// Scores that agree to 36 bits are tied, as exact aliases are, and the lower frequency wins.
template <class P>
EPICYCLE_INLINE bool outranks(const P& a, const P& b) {
  constexpr int kNoiseBits = 16;
  const auto level = [](double score) {
    return (bit_cast<std::uint64_t>(score) + (1U << (kNoiseBits - 1))) >> kNoiseBits;
  };
  return level(a.score) != level(b.score) ? level(a.score) > level(b.score)
                                          : a.frequency < b.frequency;
}

/// Writes the best `wanted` of `pool` to `ranked`, passing over any within `width` of a better one.
/// The rest of `ranked` gets a score of 0. `pool` is used up.
template <class Team, class P>
EPICYCLE_INLINE void rank_peaks(const Team& team, P* pool, int size, double width, P* ranked,
                                int wanted) {
  const auto better = [](const P& a, const P& b) { return outranks(b, a) ? b : a; };
  P last{};
  for (int rank = 0; rank < wanted; ++rank) {
    P best{};
    for (int i = team.rank(); i < size; i += team.size()) {
      if (rank > 0 && std::fabs(pool[i].frequency - last.frequency) < width) pool[i].score = 0;
      best = better(best, pool[i]);
    }
    last = team.reduce(best, better);
    if (team.rank() == 0) ranked[rank] = last;
  }
}

}  // namespace epicycle::periods
