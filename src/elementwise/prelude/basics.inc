// What every run-time kernel starts with. It is compiled by NVRTC or by the host's compiler.
#ifdef __CUDACC_RTC__
typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long long int64_t;
typedef unsigned long long uint64_t;
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_E 2.7182818284590452354
#define M_SQRT2 1.41421356237309504880
#define M_LN2 0.69314718055994530942
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fffffff)
#define _inline __device__ __forceinline__
#else
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define __device__
#define __host__
#define __constant__
#define __forceinline__ inline __attribute__((always_inline))
#define _inline __forceinline__

// CUDA's everyday functions.
template <class A, class B> _inline auto min(A a, B b) -> decltype(a + b) { return b < a || a != a ? b : a; }
template <class A, class B> _inline auto max(A a, B b) -> decltype(a + b) { return a < b || a != a ? b : a; }
template <class T> _inline auto _rsqrt(T x) { return 1 / sqrt(x); }
template <class T> _inline auto _sinpi(T x) { return decltype(sin(x))(sin(M_PI * remainder(double(x), 2.0))); }
template <class T> _inline auto _cospi(T x) { return decltype(cos(x))(cos(M_PI * remainder(double(x), 2.0))); }
template <class T> _inline void _sincospi(double x, T* s, T* c) { *s = _sinpi(x), *c = _cospi(x); }
_inline void sincos(float x, float* s, float* c) { sincosf(x, s, c); }
#define rsqrt _rsqrt
#define rsqrtf _rsqrt<float>
#define sinpi _sinpi
#define sinpif _sinpi<float>
#define cospi _cospi
#define cospif _cospi<float>
#define sincospi _sincospi
#define sincospif _sincospi
#define __expf expf
#define __logf logf
#define __powf powf
#define __sinf sinf
#define __cosf cosf
#define __sincosf sincosf
#define __popc __builtin_popcount
#define __popcll __builtin_popcountll
#define __float_as_int(x) __builtin_bit_cast(int, float(x))
#define __int_as_float(x) __builtin_bit_cast(float, int(x))
#define __double_as_longlong(x) __builtin_bit_cast(long long, double(x))
#define __longlong_as_double(x) __builtin_bit_cast(double, (long long)(x))

template <class T, class Change>
_inline T _atomically(T* target, Change change) {
  T old, changed;
  __atomic_load(target, &old, __ATOMIC_RELAXED);
  do changed = change(old);
  while (!__atomic_compare_exchange(target, &old, &changed, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return old;
}
template <class T, class U> _inline T atomicAdd(T* p, U x) { return _atomically(p, [=](T a) { return T(a + x); }); }
template <class T, class U> _inline T atomicSub(T* p, U x) { return _atomically(p, [=](T a) { return T(a - x); }); }
template <class T, class U> _inline T atomicMin(T* p, U x) { return _atomically(p, [=](T a) { return T(min(a, x)); }); }
template <class T, class U> _inline T atomicMax(T* p, U x) { return _atomically(p, [=](T a) { return T(max(a, x)); }); }
template <class T, class U> _inline T atomicAnd(T* p, U x) { return _atomically(p, [=](T a) { return T(a & x); }); }
template <class T, class U> _inline T atomicOr(T* p, U x) { return _atomically(p, [=](T a) { return T(a | x); }); }
template <class T, class U> _inline T atomicExch(T* p, U x) { return _atomically(p, [=](T) { return T(x); }); }
#endif

#define CUDART_PI M_PI
#define CUDART_PI_F float(M_PI)
#define CUDART_INF double(INFINITY)
#define CUDART_INF_F INFINITY
#define CUDART_NAN double(NAN)
#define CUDART_NAN_F NAN

#ifdef __CUDACC_RTC__
_inline long long atomicAdd(long long* target, long long x) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(target), static_cast<unsigned long long>(x));
}
#endif

// Stored in 16 bits, and computed with as a float.
class float16 {
 public:
  float16() = default;
  template <class T, class = decltype(static_cast<float>(*(T*)0))>
  _inline float16(T x) { narrow(static_cast<float>(x)); }
  _inline float16(double x) { narrow(x); }
  template <class T> _inline float16& operator+=(T x) { return *this = *this + x; }
  template <class T> _inline float16& operator-=(T x) { return *this = *this - x; }
  template <class T> _inline float16& operator*=(T x) { return *this = *this * x; }
  template <class T> _inline float16& operator/=(T x) { return *this = *this / x; }

#ifdef __CUDACC_RTC__
  _inline operator float() const {
    float x;
    asm("cvt.f32.f16 %0, %1;" : "=f"(x) : "h"(bits_));
    return x;
  }

 private:
  _inline void narrow(float x) { asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits_) : "f"(x)); }
  _inline void narrow(double x) { asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits_) : "d"(x)); }
  unsigned short bits_;
#else
  _inline operator float() const { return value_; }

 private:
  template <class T> _inline void narrow(T x) { value_ = x; }
#ifdef __aarch64__
  __fp16 value_;
#else
  _Float16 value_;
#endif
#endif
};

_inline float16 min(float16 a, float16 b) { return fminf(a, b); }
_inline float16 max(float16 a, float16 b) { return fmaxf(a, b); }

template <class T, int Count>
struct alignas(sizeof(T) * Count) _Pack {
  T at[Count];
};

template <class T>
_inline T _from_words(const ptrdiff_t* words) {
  T value;
  memcpy(&value, words, sizeof value);
  return value;
}

// `layout` is the size and then the shape.
template <int Rank>
struct _Indexer {
  static const int ndim = Rank;
  const ptrdiff_t* layout;
  ptrdiff_t flat;
  mutable ptrdiff_t index[Rank > 0 ? Rank : 1];

  _inline ptrdiff_t size() const { return layout[0]; }
  _inline const ptrdiff_t* shape() const { return layout + 1; }
  _inline void set(ptrdiff_t i) { flat = i; }
  _inline const decltype(index)& get() const {
    ptrdiff_t rest = flat;
    for (int axis = Rank - 1; axis > 0; rest /= shape()[axis--]) index[axis] = rest % shape()[axis];
    index[0] = rest;
    return index;
  }
};

// A raw array. `layout` is the size, the shape, and the strides in bytes.
template <class T, int Rank, bool Packed>
struct _Raw {
  static const int ndim = Rank;
  T* first;
  const ptrdiff_t* layout;

  _inline ptrdiff_t size() const { return layout[0]; }
  _inline const ptrdiff_t* shape() const { return layout + 1; }
  _inline const ptrdiff_t* strides() const { return layout + 1 + Rank; }

  _inline T& operator[](ptrdiff_t i) const {
    if (Packed) return first[i];
    const _Indexer<Rank> place{layout, i};
    return (*this)[place.get()];
  }

  template <class Int, int Count>
  _inline T& operator[](const Int (&index)[Count]) const {
    static_assert(Count == Rank || Rank == 0, "give an index for each of the raw array's axes");
    ptrdiff_t bytes = 0;
    for (int axis = 0; axis < Rank; ++axis) bytes += index[axis] * strides()[axis];
    return *(T*)((const char*)first + bytes);
  }
};
