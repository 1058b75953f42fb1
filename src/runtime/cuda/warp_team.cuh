#pragma once

#include "runtime/lanes.hpp"
#include "runtime/team.hpp"

namespace epicycle::cuda {

inline constexpr int kWarp = 32;

/// A team (runtime/team.hpp) of neighbouring threads in a one-dimensional block: a warp, or a power
/// of two of its threads.
class WarpTeam {
 public:
  static constexpr int kLargest = kWarp;

  __device__ explicit WarpTeam(int size = kWarp)
      : size_(size), members_((~0U >> (kWarp - size)) << (threadIdx.x % kWarp & ~(size - 1))) {}

  __device__ int rank() const { return static_cast<int>(threadIdx.x) & (size_ - 1); }
  __device__ int size() const { return size_; }
  __device__ unsigned members() const { return members_; }
  __device__ void sync() const { __syncwarp(members_); }

  /// Bit r is set if member r's `vote` is.
  __device__ unsigned ballot(bool vote) const {
    return (__ballot_sync(members_, vote) & members_) >> (__ffs(members_) - 1);
  }

  template <class T, class Combine>
  __device__ __forceinline__ T reduce(T value, Combine combine) const {
    struct Words {
      unsigned word[sizeof(T) / sizeof(unsigned)];  // NOLINT(bugprone-sizeof-expression)
    };
    for (int distance = size_ / 2; distance > 0; distance /= 2) {
      auto other = bit_cast<Words>(value);
      for (unsigned& word : other.word) word = __shfl_xor_sync(members_, word, distance);
      value = combine(value, bit_cast<T>(other));
    }
    return value;
  }

 private:
  int size_;
  unsigned members_;
};

#if __CUDA_ARCH__ >= 800
__device__ inline int team_sum(const WarpTeam& team, int value) {
  return __reduce_add_sync(team.members(), value);
}
__device__ inline int team_max(const WarpTeam& team, int value) {
  return __reduce_max_sync(team.members(), value);
}
#endif

}  // namespace epicycle::cuda
