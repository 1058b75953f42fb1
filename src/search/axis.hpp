#pragma once

#include <cstdint>

#include "epicycle/grid.hpp"
#include "runtime/lanes.hpp"

namespace epicycle::periods {

/// One curve's trial frequencies: a regular grid or a list, less the masks.
struct Axis {
  double start;  ///< For a list, its highest frequency.
  double step;   ///< For a list, its widest spacing.
  std::int64_t size;
  const double* list;  ///< Null for a regular grid.
  const Mask* masks;   ///< Sorted and disjoint.
  int mask_count;

  [[nodiscard]] EPICYCLE_INLINE double frequency(std::int64_t trial) const {
    if (list != nullptr) return list[trial];
    // Rounded twice, as NumPy would, so that every device agrees on what a mask covers.
#ifdef __CUDA_ARCH__
    return start + __dmul_rn(step, static_cast<double>(trial));
#else
    const volatile double product = step * static_cast<double>(trial);
    return start + product;
#endif
  }

  /// For lanes and threads that run past the end. A regular grid simply goes on.
  [[nodiscard]] EPICYCLE_INLINE double frequency_or_last(std::int64_t trial) const {
    return frequency(list != nullptr ? smaller(trial, size - 1) : trial);
  }

  /// Whether a mask covers any frequency from `low` to `high`.
  [[nodiscard]] EPICYCLE_INLINE bool masked_between(double low, double high) const {
    int begin = 0;
    for (int end = mask_count; begin < end;) {
      const int middle = (begin + end) / 2;
      if (masks[middle].high < low) {
        begin = middle + 1;
      } else {
        end = middle;
      }
    }
    return begin < mask_count && masks[begin].low <= high;
  }

  [[nodiscard]] EPICYCLE_INLINE bool masked(std::int64_t trial) const {
    const double f = frequency(trial);
    return masked_between(f, f);
  }

  /// False only if none of `count` trials from `first` is masked.
  [[nodiscard]] EPICYCLE_INLINE bool may_mask(std::int64_t first, int count) const {
    if (mask_count == 0) return false;
    return list != nullptr || masked_between(frequency(first), frequency(first + count - 1));
  }
};

}  // namespace epicycle::periods
