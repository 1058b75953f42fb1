#pragma once

#include <cmath>

#include "nufft/tile.hpp"
#include "search/task.hpp"

namespace epicycle::periods {

/// Where a curve's points fall on a tile's cells.
///
/// A point's position is its phase step. On a grid with n trials per peak width the points fill
/// only the first 1/n of the cells, and the rest need not be cleared or read. To keep the first
/// point's taps from wrapping to the far end, all positions move up by half a kernel: that is a
/// change of epoch, which no score depends on.
struct TileFrame {
  int cells;
  int half_kernel;
  int span;  ///< In cells, at the first harmonic.

  EPICYCLE_INLINE TileFrame(const Task& task, int log_cells, int taps)
      : cells(1 << log_cells),
        half_kernel(taps / 2),
        span(1 + static_cast<int>(cells * (task.derivative == 0
                                               ? smaller(1.0, task.axis.step * task.curve.baseline)
                                               : 1.0))) {}

  EPICYCLE_INLINE static constexpr Turns shift(int log_cells, int taps) {
    return static_cast<Turns>(taps / 2) << (64 - log_cells);
  }

  /// How many cells the points touch. Above `cells`, they wrap.
  [[nodiscard]] EPICYCLE_INLINE int filled(int harmonic) const {
    const int last = harmonic * (span + half_kernel) + half_kernel + 2;
    return last < cells ? last : cells + 2 * half_kernel;
  }
};

}  // namespace epicycle::periods
