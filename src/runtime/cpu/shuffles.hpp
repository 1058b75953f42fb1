// Moving values between lanes.
#pragma once

#include <utility>

#include "runtime/cpu/simd.hpp"

namespace epicycle::EPICYCLE_ISA {

/// Lane i of the result is lane Source(i) of a and b end to end.
template <auto Source, class V>
EPICYCLE_INLINE V shuffled(const V& a, const V& b) {
  return [&]<int... I>(std::integer_sequence<int, I...> /*lanes*/) __attribute__((always_inline)) {
    return __builtin_shufflevector(a, b, Source(I)...);
  }(std::make_integer_sequence<int, kLanes<Scalar<V>>>{});
}

// x86 shuffles are cheap within groups of 16 bytes, so everything here works within those first.
template <class T>
inline constexpr int kGroup = 16 / sizeof(T);

/// The lower (or upper) halves of each group of a and b, alternating.
template <int Half, class V>
EPICYCLE_INLINE V zipped(const V& a, const V& b) {
  using T = Scalar<V>;
  return shuffled<[](int i) {
    return i % 2 * kLanes<T> + i / kGroup<T> * kGroup<T> + Half * kGroup<T> / 2 + i % kGroup<T> / 2;
  }>(a, b);
}

/// The even (or odd) lanes of each group, first a's and then b's. It undoes zipped().
template <int Odd, class V>
EPICYCLE_INLINE V unzipped(const V& a, const V& b) {
  using T = Scalar<V>;
  return shuffled<[](int i) {
    const int twice = 2 * (i % kGroup<T>);
    return twice / kGroup<T> * kLanes<T> + i / kGroup<T> * kGroup<T> + twice % kGroup<T> + Odd;
  }>(a, b);
}

/// The even (or odd) groups, first a's and then b's.
template <int Odd, class V>
EPICYCLE_INLINE V alternate_groups(const V& a, const V& b) {
  using T = Scalar<V>;
  return shuffled<[](int i) { return (2 * (i / kGroup<T>)+Odd) * kGroup<T> + i % kGroup<T>; }>(a,
                                                                                               b);
}

/// Of a square matrix with a vector for each row.
template <class V, int Lanes>
EPICYCLE_INLINE void transpose(V (&rows)[Lanes]) {
  constexpr int kInGroup = kGroup<Scalar<V>>;
  constexpr int kGroups = Lanes / kInGroup;
  V next[Lanes];
  EPICYCLE_UNROLL
  for (int round = 1; round < kInGroup; round *= 2) {
    EPICYCLE_UNROLL
    for (int i = 0; i < Lanes; i += 2) {
      const int first = i / kInGroup * kInGroup + i % kInGroup / 2;
      next[i] = zipped<0>(rows[first], rows[first + kInGroup / 2]);
      next[i + 1] = zipped<1>(rows[first], rows[first + kInGroup / 2]);
    }
    EPICYCLE_UNROLL
    for (int i = 0; i < Lanes; ++i) rows[i] = next[i];
  }
  EPICYCLE_UNROLL
  for (int round = 1; round < kGroups; round *= 2) {
    EPICYCLE_UNROLL
    for (int i = 0; i < Lanes / 2; ++i) {
      const int first = i / kInGroup * 2 * kInGroup + i % kInGroup;
      next[i] = alternate_groups<0>(rows[first], rows[first + kInGroup]);
      next[i + Lanes / 2] = alternate_groups<1>(rows[first], rows[first + kInGroup]);
    }
    EPICYCLE_UNROLL
    for (int i = 0; i < Lanes; ++i) rows[i] = next[i];
  }
}

}  // namespace epicycle::EPICYCLE_ISA
