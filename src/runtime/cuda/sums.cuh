// Adding complex numbers across threads.
#pragma once

#include "epicycle/detail/complex.hpp"

namespace epicycle {

template <class T>
__device__ __forceinline__ void add_atomically(Complex<T>* cell, Complex<T> term) {
  if (term.re == 0 && term.im == 0) return;
#if __CUDA_ARCH__ >= 900
  if constexpr (sizeof(T) == sizeof(float)) {
    atomicAdd(reinterpret_cast<float2*>(cell), float2{term.re, term.im});
    return;
  }
#endif
  atomicAdd(&cell->re, term.re);
  atomicAdd(&cell->im, term.im);
}

/// Each thread has a term of each of `Count` sums. The thread whose lane is n modulo Count gets the
/// whole of sum n, for half the shuffles at each step.
template <int Threads, int Count, class T>
__device__ __forceinline__ Complex<T> sum_across(Complex<T> (&terms)[Count]) {
  const auto swapped = [](Complex<T> z, int mask) {
    return Complex<T>{__shfl_xor_sync(~0U, z.re, mask), __shfl_xor_sync(~0U, z.im, mask)};
  };
#pragma unroll
  for (int half = Count / 2; half > 0; half /= 2) {
    const bool upper = (threadIdx.x & half) != 0;
#pragma unroll
    for (int i = 0; i < half; ++i) {
      terms[i] =
          (upper ? terms[i + half] : terms[i]) + swapped(upper ? terms[i] : terms[i + half], half);
    }
  }
#pragma unroll
  for (int mask = Count; mask < Threads; mask *= 2) terms[0] = terms[0] + swapped(terms[0], mask);
  return terms[0];
}

}  // namespace epicycle
