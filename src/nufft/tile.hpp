// A tile is a type-1 NUFFT small enough to stay in cache or in shared memory. A long run of modes
// is cut into tiles, and each point's strength is multiplied by its phasor at the tile's centre.
#pragma once

#include <vector>

#include "fft/lane_plan.hpp"
#include "nufft/kernel.hpp"

namespace epicycle::nufft {

/// A tile keeps three quarters of its modes: fewer would waste FFT, more would need more taps.
EPICYCLE_INLINE constexpr int modes_of_tile(int cells) { return cells / 4 * 3; }

/// What undoes the window at one mode of a tile.
EPICYCLE_INLINE double deconvolution_at(const KaiserBessel& window, int mode, int cells) {
  return 1 / window.transform(static_cast<double>(mode) / cells);
}

template <class T>
using TileKernel = SpreadingKernel<T, sizeof(T) == sizeof(float) ? 8 : 16>;

template <class T>
struct TileDesign {
  KaiserBessel window;
  TileKernel<T> kernel;
  double error;  ///< SpreadingKernel::worst_error

  static const TileDesign& get();

  /// For each kept mode, from the lowest.
  [[nodiscard]] std::vector<T> deconvolution(int cells) const;
};

/// The tables for tiles of one size on a CPU.
template <class T>
struct LaneTile {
  static constexpr int kSmallestLog = 5;
  static constexpr int kLargestLog = 18;

  struct Mode {
    int slot;   ///< Where the FFT leaves it.
    int index;  ///< Counted from the tile's lowest mode.
    T deconvolution;
  };

  fft::LanePlan<T> fft;
  std::vector<Mode> modes;  ///< The kept ones, by slot.

  static const LaneTile& get(int log_cells);
};

}  // namespace epicycle::nufft
