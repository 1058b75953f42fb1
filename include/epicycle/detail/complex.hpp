#pragma once

#include "epicycle/detail/portable.hpp"

namespace epicycle {

/// A complex number whose parts are scalars or SIMD vectors. With scalar parts it has the layout of
/// std::complex and the alignment of float2 or double2, so it moves in one instruction.
template <class V>
struct alignas(std::is_arithmetic_v<V> ? 2 * sizeof(V) : sizeof(V)) Complex {
  V re;
  V im;
};

template <class V>
EPICYCLE_INLINE Complex<V> operator+(const Complex<V>& a, const Complex<V>& b) {
  return {a.re + b.re, a.im + b.im};
}

template <class V>
EPICYCLE_INLINE Complex<V> operator-(const Complex<V>& a, const Complex<V>& b) {
  return {a.re - b.re, a.im - b.im};
}

template <class V, class W>
EPICYCLE_INLINE Complex<V> operator*(const Complex<V>& a, const Complex<W>& b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

template <class V>
EPICYCLE_INLINE Complex<V> conjugate(const Complex<V>& a) {
  return {a.re, -a.im};
}

template <class V, class W>
EPICYCLE_INLINE Complex<V> scaled(const Complex<V>& a, const W& factor) {
  return {a.re * factor, a.im * factor};
}

}  // namespace epicycle
