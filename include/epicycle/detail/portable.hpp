// What lets one formula compile for the host, for SIMD vectors and for the device.
#pragma once

#include <type_traits>
#include <utility>

// Both mark a function for host and device. RARE keeps an unusual path out of its caller's
// registers.
#ifdef __CUDACC__
#define EPICYCLE_RARE __host__ __device__ __noinline__
#define EPICYCLE_INLINE __host__ __device__ __forceinline__
#else
#define EPICYCLE_RARE [[gnu::noinline]]
#define EPICYCLE_INLINE [[gnu::always_inline]] inline
#endif

#ifdef __CUDA_ARCH__
#define EPICYCLE_UNROLL _Pragma("unroll")
#define EPICYCLE_ROLLED _Pragma("unroll 1")
#define EPICYCLE_DEVICE_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define EPICYCLE_UNROLL
#define EPICYCLE_ROLLED
#define EPICYCLE_DEVICE_UNROLL
#else
#define EPICYCLE_UNROLL _Pragma("GCC unroll 32")
#define EPICYCLE_ROLLED
#define EPICYCLE_DEVICE_UNROLL
#endif

namespace epicycle::detail {

template <class V>
struct Element {
  using type = V;
};

template <class V>
  requires(!std::is_arithmetic_v<V>)
struct Element<V> {
  using type = std::remove_cvref_t<decltype(std::declval<V>()[0])>;
};

/// The type of one lane of a vector, or the type itself for a scalar.
template <class V>
using Scalar = typename Element<V>::type;

/// `value` in every lane.
template <class V>
EPICYCLE_INLINE V splat(double value) {
  return static_cast<Scalar<V>>(value) - V{};
}

}  // namespace epicycle::detail
