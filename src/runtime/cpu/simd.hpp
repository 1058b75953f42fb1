// The vectors of the instruction set that this translation unit is compiled for.
//
// Files that include this are built once per instruction set, each time inside the namespace
// EPICYCLE_ISA (cmake/PerIsa.cmake).
#pragma once

#include "runtime/lanes.hpp"

#ifndef EPICYCLE_ISA
#define EPICYCLE_ISA baseline
#endif

namespace epicycle::EPICYCLE_ISA {

#if defined(__AVX512F__)
inline constexpr int kVectorBytes = 64;
#elif defined(__AVX2__)
inline constexpr int kVectorBytes = 32;
#else
inline constexpr int kVectorBytes = 16;
#endif

template <class T>
using Vector = typename VectorOf<T, kVectorBytes>::type;

template <class T>
inline constexpr int kLanes = kVectorBytes / sizeof(T);

template <class T>
EPICYCLE_INLINE Vector<T> load(const T* source) {
  Vector<T> lanes;
  memcpy(&lanes, source, sizeof lanes);
  return lanes;
}

template <class T>
EPICYCLE_INLINE void store(T* target, const Vector<T>& lanes) {
  memcpy(target, &lanes, sizeof lanes);
}

/// 0, 1, 2, ...
template <class T>
EPICYCLE_INLINE Vector<T> lane_numbers() {
  Vector<T> numbers{};
  for (int lane = 0; lane < kLanes<T>; ++lane) numbers[lane] = static_cast<T>(lane);
  return numbers;
}

template <class V>
EPICYCLE_INLINE Scalar<V> lane_sum(const V& lanes) {
  Scalar<V> sum = 0;
  for (int lane = 0; lane < kLanes<Scalar<V>>; ++lane) sum += lanes[lane];
  return sum;
}

}  // namespace epicycle::EPICYCLE_ISA
