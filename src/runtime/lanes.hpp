// Arithmetic that reads the same on a scalar and on a compiler vector of floats or doubles.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>

#include "epicycle/detail/portable.hpp"

namespace epicycle {

using detail::Scalar;
using detail::splat;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

template <class T>
using UnsignedOf = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

template <class T, class V>
struct ShapedLike {
  using type = T;
};

#ifndef __CUDACC__
template <class T, int Bytes>
struct VectorOf {
  typedef T type __attribute__((vector_size(Bytes)));  // NOLINT(modernize-use-using)
};

template <class T, class V>
  requires(!std::is_arithmetic_v<V>)
struct ShapedLike<T, V> : VectorOf<T, sizeof(V) / sizeof(Scalar<V>) * sizeof(T)> {};
#endif

/// As many lanes as V, of type T.
template <class T, class V>
using Lanes = typename ShapedLike<T, V>::type;

/// Unsigned integers of the same size as V.
template <class V>
using Bits = Lanes<UnsignedOf<Scalar<V>>, V>;

template <class To, class From>
EPICYCLE_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  // NOLINTNEXTLINE(bugprone-undefined-memory-manipulation): CUDA's __half2 is plain bits too.
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class V>
EPICYCLE_INLINE V larger(const V& a, const V& b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<V, float>) return fmaxf(a, b);
#endif
  return a > b ? a : b;
}

template <class V>
EPICYCLE_INLINE V smaller(const V& a, const V& b) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<V, float>) return fminf(a, b);
#endif
  return a < b ? a : b;
}

/// a·b + c with one rounding.
template <class V>
EPICYCLE_INLINE V multiply_add(const V& a, const V& b, V c) {
  if constexpr (std::is_arithmetic_v<V>) {
    return std::fma(a, b, c);
  } else {
    V result{};
    for (unsigned i = 0; i < sizeof(V) / sizeof(Scalar<V>); ++i)
      result[i] = std::fma(a[i], b[i], c[i]);
    return result;
  }
}

template <class V>
EPICYCLE_INLINE V square_root(const V& x) {
  if constexpr (std::is_arithmetic_v<V>) {
    return std::sqrt(x);
  } else {
    V root{};
    for (unsigned i = 0; i < sizeof(V) / sizeof(Scalar<V>); ++i) root[i] = std::sqrt(x[i]);
    return root;
  }
}

/// Each lane's value in another type, as by static_cast.
template <class To, class From>
EPICYCLE_INLINE To converted(const From& from) {
  if constexpr (std::is_arithmetic_v<From>) {
    return static_cast<To>(from);
  } else {
#ifndef __CUDACC__
    return __builtin_convertvector(from, To);
#endif
  }
}

/// 1 / x, to a unit or two of rounding.
template <class V>
EPICYCLE_INLINE V reciprocal(const V& x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(V) == sizeof(float)) {
    float inverse;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    return inverse;
  }
#endif
  return splat<V>(1) / x;
}

/// 1 / √x for a normal x > 0, to a unit or two of rounding.
template <class V>
EPICYCLE_INLINE V reciprocal_root(const V& x) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(V) == sizeof(float)) {
    float inverse;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(x));
    return inverse;
  }
  return rsqrt(x);
#else
  return square_root(x) * reciprocal(x);  // Neither waits for the other.
#endif
}

/// `value` within [low, high]; NaN gives `low`.
template <class V>
EPICYCLE_INLINE V clamped(const V& value, double low, double high) {
  return smaller(larger(value, splat<V>(low)), splat<V>(high));
}

/// clamped(value, 0, 1), which a GPU gets free with the instruction before it.
template <class V>
EPICYCLE_INLINE V saturated(const V& value) {
#ifdef __CUDA_ARCH__
  if constexpr (sizeof(V) == sizeof(float)) return __saturatef(value);
#endif
  return clamped(value, 0, 1);
}

EPICYCLE_INLINE constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t size) {
  return (count + size - 1) / size;
}

EPICYCLE_INLINE constexpr std::int64_t round_up(std::int64_t count, std::int64_t size) {
  return ceil_div(count, size) * size;
}

}  // namespace epicycle
