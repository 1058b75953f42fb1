// Spreading with one grid per SIMD lane: the lanes share a point's cells and taps, and differ only
// in its strength.
#pragma once

#include "nufft/kernel.hpp"
#include "runtime/cpu/simd.hpp"

namespace epicycle::EPICYCLE_ISA {

/// The cells that a point touches, and its weight in each.
template <class T, int Taps>
struct Footprint {
  T taps[Taps];
  std::uint32_t first;

  EPICYCLE_INLINE void place(const nufft::SpreadingKernel<T, Taps>& kernel, Turns position,
                             int log_cells) {
    const auto placement = kernel.place(position, log_cells);
    kernel.evaluate(placement.offset, taps);
    first = placement.first & ((1U << log_cells) - 1);
  }

  /// The same for up to a vector of points at once. They are at(0) to at(count - 1).
  template <class PositionOf, class At>
  EPICYCLE_INLINE static void place_each(const nufft::SpreadingKernel<T, Taps>& kernel, int count,
                                         int log_cells, PositionOf position_of, At at) {
    T offsets[kLanes<T>] = {};
    for (int i = 0; i < count; ++i) {
      const auto placement = kernel.place(position_of(i), log_cells);
      offsets[i] = placement.offset;
      at(i).first = placement.first & ((1U << log_cells) - 1);
    }
    Vector<T> weights[Taps];
    kernel.evaluate(load(offsets), weights);
    for (int i = 0; i < count; ++i) {
      EPICYCLE_UNROLL
      for (int tap = 0; tap < Taps; ++tap) at(i).taps[tap] = weights[tap][i];
    }
  }

  /// `cells` has Taps spare cells at its end, for wrap_overhang() to fold back.
  EPICYCLE_INLINE void spread(const Complex<Vector<T>>& strength,
                              Complex<Vector<T>>* __restrict cells) const {
    cells += first;
    asm("" : "+r"(cells));  // Or GCC works out every tap's address from `first` again.
    EPICYCLE_UNROLL
    for (int i = 0; i < Taps; ++i) cells[i] = cells[i] + scaled(strength, taps[i]);
  }
};

/// Adds the cells from `size` to `filled` to the start of a periodic grid.
template <class Cell>
void wrap_overhang(Cell* cells, int size, int filled) {
  for (int i = size; i < filled; ++i) cells[i - size] = cells[i - size] + cells[i];
}

}  // namespace epicycle::EPICYCLE_ISA
