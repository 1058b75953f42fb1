// Relaxed atomics on plain words, for structures that CPU threads and GPU blocks fill alike.
#pragma once

#include <cstdint>

#include "epicycle/detail/portable.hpp"

namespace epicycle {

EPICYCLE_INLINE std::uint32_t atomic_read(const std::uint32_t& word) {
#ifdef __CUDA_ARCH__
  return __ldcg(&word);
#else
  return __atomic_load_n(&word, __ATOMIC_RELAXED);
#endif
}

/// Returns the earlier value.
EPICYCLE_INLINE std::uint32_t atomic_add(std::uint32_t& word, std::uint32_t amount) {
#ifdef __CUDA_ARCH__
  return atomicAdd(&word, amount);
#else
  return __atomic_fetch_add(&word, amount, __ATOMIC_RELAXED);
#endif
}

/// Raises `word` to `value`, and returns whether it was lower.
EPICYCLE_INLINE bool atomic_raise(std::uint32_t& word, std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return atomicMax(&word, value) < value;
#else
  std::uint32_t seen = atomic_read(word);
  while (seen < value) {
    if (__atomic_compare_exchange_n(&word, &seen, value, true, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED)) {
      return true;
    }
  }
  return false;
#endif
}

}  // namespace epicycle
