// Periodic grids, and where points fall on them.
#pragma once

#include <span>

#include "epicycle/nufft.hpp"
#include "runtime/radians.hpp"

namespace epicycle::nufft {

/// Of points in a plan, and of cells in a grid. Their indices then fit in 32 bits.
inline constexpr std::int64_t kMostIndices = (std::int64_t{1} << 31) - 64;

struct Extents {
  int dimensions = 0;
  int size[kMostDimensions] = {1, 1, 1};

  [[nodiscard]] EPICYCLE_INLINE std::int64_t count() const {
    return std::int64_t{size[0]} * size[1] * size[2];
  }
};

/// A point's cell along one axis, and its share of the way to the next.
struct Place {
  int cell;
  Turns share;
};

struct Grid : Extents {
  int origin[kMostDimensions] = {};  ///< The cell at coordinate 0.

  [[nodiscard]] EPICYCLE_INLINE Place place(Turns position, int axis) const {
    const auto cells = static_cast<unsigned>(size[axis]);
    const auto cell = static_cast<unsigned>(multiply_high(position, cells)) + origin[axis];
    return {static_cast<int>(cell < cells ? cell : cell - cells), position * cells};
  }
};

/// A cell's index on a periodic axis, from one that is at most a few periods off it.
EPICYCLE_INLINE int wrapped_cell(int cell, int size) {
  while (cell < 0) cell += size;
  while (cell >= size) cell -= size;
  return cell;
}

/// Points on the device that is working, as points × dimensions.
struct Coordinates {
  enum class Kind : std::uint8_t { float32, float64, turns };

  const void* data;
  Kind kind;
  bool in_cycles;
  int dimensions;
  std::int64_t count;

  [[nodiscard]] EPICYCLE_INLINE double value(std::int64_t point, int axis) const {
    const std::int64_t i = point * dimensions + axis;
    return kind == Kind::float32 ? static_cast<const float*>(data)[i]
                                 : static_cast<const double*>(data)[i];
  }

  /// Clears `finite` if the coordinate is not, and then any place on the grid results.
  [[nodiscard]] EPICYCLE_INLINE Turns position(std::int64_t point, int axis, bool& finite) const {
    if (kind == Kind::turns) return static_cast<const Turns*>(data)[point * dimensions + axis];
    const double x = value(point, axis);
    const bool own = std::abs(x) < kInfinity;
    finite &= own;
    if (!in_cycles) return turns_in(x);
    return own ? to_fixed_point(x - std::rint(x)) : 0;
  }
};

/// Which points each transform of a batch has.
struct Partition {
  std::int64_t points = 0;
  std::vector<std::int64_t> offsets;  ///< Empty if they all share them.

  [[nodiscard]] bool ragged() const { return !offsets.empty(); }
  [[nodiscard]] std::int64_t sets() const { return ragged() ? std::ssize(offsets) - 1 : 1; }

  /// Where a transform's values start, among those of the whole batch.
  [[nodiscard]] std::int64_t first_value(std::int64_t transform) const {
    return ragged() ? offsets[transform] : transform * points;
  }
};

/// Some of a batch's transforms.
struct Range {
  std::int64_t begin;
  std::int64_t end;

  [[nodiscard]] std::int64_t count() const { return end - begin; }
};

/// The modes that a transform keeps, and what undoes the window at each.
template <class T>
struct Modes : Extents {
  Order order;
  const T* factors[kMostDimensions];  ///< By |k|.

  [[nodiscard]] EPICYCLE_INLINE int frequency(int index, int axis) const {
    const int n = size[axis];
    return order == Order::centred ? index - n / 2 : index < (n + 1) / 2 ? index : index - n;
  }

  [[nodiscard]] EPICYCLE_INLINE T factor(int frequency, int axis) const {
    return factors[axis][frequency < 0 ? -frequency : frequency];
  }
};

}  // namespace epicycle::nufft
