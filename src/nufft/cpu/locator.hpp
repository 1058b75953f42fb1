// Grid::place for a block of points at a time.
#pragma once

#include "nufft/cpu/tiling.hpp"
#include "nufft/kernel.hpp"
#include "runtime/wide.hpp"

namespace epicycle::EPICYCLE_ISA {

template <class T, int D>
class Locator {
 public:
  static constexpr int kPoints = 48;
  static constexpr int kNumbers = kPoints * D;

  /// By point, and then axis.
  struct Block {
    int cell[kNumbers];
    T offset[kNumbers];
  };

  Locator(const Grid& grid, const Coordinates& given) : grid_(grid), given_(given) {
    for (int i = 0; i < kNumbers; ++i) {
      const double size = grid.size[i % D];
      const Wide scale = given.in_cycles ? Wide{size, 0} : kInverseTau * size;
      high_[i] = scale.high;
      low_[i] = scale.low;
      size_[i] = size;
      per_cell_[i] = 1 / size;
      origin_[i] = grid.origin[i % D];
    }
  }

  /// Returns whether the coordinates are finite.
  bool locate(std::int64_t first, int count, Block& block) const {
    using Kind = Coordinates::Kind;
    if (given_.kind == Kind::float32 && quickly<float>(first, count, block)) return true;
    if (given_.kind == Kind::float64 && quickly<double>(first, count, block)) return true;
    bool finite = true;
    for (int point = 0; point < count; ++point) {
      EPICYCLE_UNROLL
      for (int axis = 0; axis < D; ++axis) {
        const auto [cell, share] = grid_.place(given_.position(first + point, axis, finite), axis);
        block.cell[point * D + axis] = cell;
        block.offset[point * D + axis] = offset_at<T>(leading_bits<T>(share));
      }
    }
    return finite;
  }

 private:
  /// In arithmetic that vectorises. It is as exact, unless it returns false.
  template <class Real>
  bool quickly(std::int64_t first, int count, Block& __restrict block) const {
    constexpr double kMostCells = 0x1p32;
    const Real* __restrict numbers = static_cast<const Real*>(given_.data) + first * D;
    const auto nearest = [](double x) { return (x + kRounder) - kRounder; };
    int far = 0;
    for (int i = 0; i < count * D; ++i) {
      const bool near = std::abs(numbers[i] * high_[i]) < kMostCells;
      const double x = near ? numbers[i] : 0;
      const double rest = product_in_turns(x, high_[i]) + x * low_[i];
      const double share = rest < 0 ? rest + 1 : rest;
      const double cell = nearest(x * high_[i] - share) + origin_[i];
      block.cell[i] =
          static_cast<int>(cell - size_[i] * nearest((cell + 0.5) * per_cell_[i] - 0.5));
      block.offset[i] = static_cast<T>(2 * share - 1);
      far += near ? 0 : 1;
    }
    return far == 0;
  }

  Grid grid_;
  Coordinates given_;
  double high_[kNumbers];  ///< Cells per unit.
  double low_[kNumbers];
  double size_[kNumbers];
  double per_cell_[kNumbers];
  double origin_[kNumbers];
};

}  // namespace epicycle::EPICYCLE_ISA
