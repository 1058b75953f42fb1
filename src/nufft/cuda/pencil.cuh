// Spreading and interpolation with the grid's cells in registers.
//
// The grid is cut into pencils along its first axis, and points are sorted by pencil and by cell
// along it. A team of threads covers a pencil's cross-section, margin included. Each thread holds
// `Width` cells of its columns, and slides them along as the team's points go by. So a cell meets
// memory once for each pencil that reaches it, and not once for each point. Teams take equal runs
// of points wherever those lie, so clusters are no harder than even points.
#pragma once

#include "nufft/geometry.hpp"
#include "nufft/kernel.hpp"

namespace epicycle::nufft::gpu {

/// Columns along each side of a team's cross-section.
EPICYCLE_INLINE constexpr int side_for(int width) { return width <= 8 ? 8 : 16; }

template <class T, int D>
struct alignas(D == 1 ? 2 * sizeof(T) : 16) KeyedPoint {
  /// Across a pencil, the top bits are the cell within it.
  static constexpr int kCellBits = 3;

  std::uint32_t key;
  UnsignedOf<T> share[D];
};

/// A key counts cells along a pencil, then pencils, then a ragged batch's transforms.
struct Keys {
  Grid grid;
  int thickness;   ///< Of a pencil.
  unsigned along;  ///< With a gap, so that no step leads from one pencil into the next.
  unsigned pencils[kMostDimensions];  ///< Across axes 1 and 2.

  Keys(const Grid& of, int width)
      : grid(of), thickness(side_for(width) - width + 1), along(of.size[0] + width) {
    for (int axis = 0; axis < kMostDimensions; ++axis)
      pencils[axis] = ceil_div(grid.size[axis], thickness);
  }

  [[nodiscard]] std::int64_t per_transform() const {
    return std::int64_t{along} * pencils[1] * pencils[2];
  }
};

template <class T, int D, int Width>
struct Team {
  static constexpr int kSide = side_for(Width);
  static constexpr int kThreads = D == 1 ? 1 : D == 2 ? kSide : 32;
  static constexpr int kRowsAtOnce = D == 3 ? kThreads / kSide : 1;
  /// Columns for each thread, as far as its registers go. The rest take further sweeps.
  static constexpr int kColumns = D == 3 && Width * sizeof(T) <= 96 ? 2 : 1;
  static constexpr int kSweeps = D == 3 ? kSide / (kRowsAtOnce * kColumns) : 1;
  static constexpr int kBlockThreads = D == 1 ? 128 : kSide * sizeof(T) > 64 ? 64 : 128;

  /// What every thread of the team needs of one point.
  struct alignas(16) Taps {
    T along[Width];
    Complex<T> strength;
    T across[D == 1 ? 1 : (D - 1) * kSide];
    std::uint32_t key;
  };

  static __device__ int lane() {
    return kThreads == 1 ? 0 : static_cast<int>(threadIdx.x % kThreads);
  }

  static __device__ int row_of(int column, int sweep) {
    return (sweep * kColumns + column) * kRowsAtOnce + lane() / kSide;
  }

  static __device__ __forceinline__ void evaluate(const SpreadingKernel<T, Width>& kernel,
                                                  const KeyedPoint<T, D>& point, Taps& taps) {
    constexpr int kCellBits = KeyedPoint<T, D>::kCellBits;
    T each[Width];
    kernel.evaluate(offset_at<T>(point.share[0]), each);
#pragma unroll
    for (int i = 0; i < Width; ++i) taps.along[i] = each[i];
#pragma unroll
    for (int axis = 1; axis < D; ++axis) {
      kernel.evaluate(offset_at<T>(point.share[axis] << kCellBits), each);
      const auto cell = static_cast<unsigned>(point.share[axis] >> (8 * sizeof(T) - kCellBits));
#pragma unroll
      for (int i = 0; i < kSide; ++i)
        taps.across[(axis - 1) * kSide + (cell + i) % kSide] = i < Width ? each[i] : 0;
    }
    taps.key = point.key;
  }

  /// The tap across the last axis, and across the middle one.
  static __device__ __forceinline__ T last_tap(const Taps& taps) {
    return D == 1 ? 1 : taps.across[D == 1 ? 0 : (D - 2) * kSide + lane() % kSide];
  }

  static __device__ __forceinline__ T middle_tap(const Taps& taps, int column, int sweep) {
    return D == 3 ? taps.across[row_of(column, sweep)] : 1;
  }
};

/// Where a thread's columns are, and how far along them it has come.
template <class T, int D, int Width>
class Cursor {
 public:
  using Shape = Team<T, D, Width>;

  /// To the first cell of the window of the points with this key.
  __device__ __forceinline__ void seek(const Keys& keys, std::uint32_t key, int sweep) {
    constexpr int kBefore = Width / 2 - 1;
    const Grid& grid = keys.grid;
    unsigned rest = key / keys.along;
    plane_ = wrapped_cell(static_cast<int>(key - rest * keys.along) - kBefore, grid.size[0]);
    int corner[kMostDimensions] = {};
#pragma unroll
    for (int axis = D - 1; axis > 0; --axis) {
      corner[axis] = static_cast<int>(rest % keys.pencils[axis]) * keys.thickness - kBefore;
      rest /= keys.pencils[axis];
    }
    transform_ = rest;
    const int last =
        D == 1 ? 0 : wrapped_cell(corner[D - 1] + Shape::lane() % Shape::kSide, grid.size[D - 1]);
#pragma unroll
    for (int column = 0; column < Shape::kColumns; ++column) {
      const int row =
          D == 3 ? wrapped_cell(corner[1] + Shape::row_of(column, sweep), grid.size[1]) : 0;
      within_plane_[column] = row * grid.size[2] + last;
    }
  }

  __device__ __forceinline__ void step(const Grid& grid) {
    plane_ = plane_ + 1 < grid.size[0] ? plane_ + 1 : 0;
  }

  [[nodiscard]] __device__ __forceinline__ std::int64_t cell(const Grid& grid, int column) const {
    const int plane_cells = D == 1 ? 1 : grid.size[1] * grid.size[2];
    return std::int64_t{transform_} * static_cast<unsigned>(plane_cells * grid.size[0]) +
           (plane_ * plane_cells + within_plane_[column]);
  }

 private:
  unsigned transform_;
  int plane_;
  int within_plane_[Shape::kColumns];
};

/// One launch. blockIdx.y counts the transforms of a batch on shared points.
template <class T, int D, int Width>
struct Sweep {
  SpreadingKernel<T, Width> kernel;
  Keys keys;
  const KeyedPoint<T, D>* points;
  const std::uint32_t* order;  ///< Of the points and their values, by key.
  int count;
  int per_team;  ///< A multiple of its threads.
  Complex<T>* values;
  Complex<T>* grids;
  std::int64_t values_each;
};

}  // namespace epicycle::nufft::gpu
