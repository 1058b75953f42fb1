// A team is the threads that share one loop: a single thread on the host, and on a GPU part of a
// warp or a whole block (cuda/*_team.cuh). Code written against this interface serves them all.
#pragma once

#include <cstdint>

#include "epicycle/detail/portable.hpp"

namespace epicycle {

struct SoloTeam {
  static constexpr int kLargest = 1;

  [[nodiscard]] static constexpr int rank() { return 0; }
  [[nodiscard]] static constexpr int size() { return 1; }

  /// Orders the members' memory accesses.
  static void sync() {}

  /// Every member gets the combination of all members' values.
  template <class T, class Combine>
  [[nodiscard]] static T reduce(const T& value, Combine /*combine*/) {
    return value;
  }
};

template <class Team, class T>
EPICYCLE_INLINE T team_sum(const Team& team, const T& value) {
  return team.reduce(value, [](const T& a, const T& b) { return a + b; });
}

template <class Team, class T>
EPICYCLE_INLINE T team_max(const Team& team, const T& value) {
  return team.reduce(value, [](const T& a, const T& b) { return a > b ? a : b; });
}

}  // namespace epicycle
