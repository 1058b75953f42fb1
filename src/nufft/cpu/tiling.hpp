// A grid in tiles. A tile and its margin stay in cache while its points are spread.
#pragma once

#include "nufft/stages.hpp"
#include "runtime/cpu/simd.hpp"

namespace epicycle::EPICYCLE_ISA {

using namespace nufft;

template <int D>
struct Tiling {
  static constexpr int kLogSide = D == 1 ? 10 : D == 2 ? 5 : 4;
  static constexpr int kSide = 1 << kLogSide;

  explicit Tiling(const Grid& grid) {
    for (int axis = 0; axis < D; ++axis) {
      along[axis] = static_cast<int>(ceil_div(grid.size[axis], kSide));
      count *= along[axis];
    }
  }

  int along[D];
  std::int64_t count = 1;
};

template <class T, int D>
struct TilePoint {
  std::uint32_t index;
  std::uint32_t cell;  ///< In its tile: Tiling::kLogSide bits for each axis, the last one lowest.
  T offset[D];         ///< As in Placement.
};

/// Whether even one point's cells strain the nearest cache. Many points then take each plane in
/// turn.
template <class T>
constexpr bool goes_by_plane(int dimensions, int width) {
  return dimensions == 3 && sizeof(Complex<T>) * width * width * width > 12'000;
}

/// Some of the points of one tile.
struct Chunk {
  /// Few enough to share out, and for float to add up.
  static constexpr int kMostPoints = 8192;

  std::uint32_t begin;
  std::uint32_t end;
  std::int64_t set;
  int corner[kMostDimensions];  ///< The tile's first cell.
};

}  // namespace epicycle::EPICYCLE_ISA
