// A private copy of one tile of a grid, with the margin that its points' windows reach into.
#pragma once

#include <mutex>

#include "nufft/cpu/tiling.hpp"
#include "runtime/cpu/scratch.hpp"
#include "runtime/cpu/simd.hpp"

namespace epicycle::EPICYCLE_ISA {

/// Guards a grid that several threads add to, by its first axis.
class Stripes {
 public:
  explicit Stripes(bool needed) : locks_(needed ? kCount : 0) {}

  std::unique_lock<std::mutex> lock(int stripe) {
    return locks_.empty() ? std::unique_lock<std::mutex>()
                          : std::unique_lock(locks_[stripe % kCount]);
  }

 private:
  static constexpr int kCount = 251;
  std::vector<std::mutex> locks_;
};

template <class T, int D>
class TileBuffer {
 public:
  static constexpr int kLogSide = Tiling<D>::kLogSide;
  static constexpr int kSide = Tiling<D>::kSide;

  /// In cells. A row has room for the whole vectors of its last point.
  static constexpr int row_step(int width) {
    return static_cast<int>(round_up(
        kSide - 1 + round_up(width + (sizeof(T) == sizeof(double) ? 1 : 0), kLanes<T> / 2), 4));
  }
  static constexpr int plane_step(int width) { return row_step(width) * (kSide + width - 1); }

  TileBuffer(const Grid& grid, int width)
      : grid_(grid),
        width_(width),
        size_(D == 1 ? row_step(width) : plane_step(width) * (D == 2 ? 1 : kSide + width - 1)),
        cells_(size_) {
    std::fill_n(cells_.data(), size_, Complex<T>{});
  }

  [[nodiscard]] T* data() const { return reinterpret_cast<T*>(cells_.data()); }

  void fill_from(const Complex<T>* grid, const Chunk& chunk) const {
    Stripes unguarded(false);
    for_each_run(chunk, unguarded, [grid](Complex<T>* own, std::int64_t first, int count) {
      const T* __restrict source = reinterpret_cast<const T*>(grid + first);
      T* __restrict target = reinterpret_cast<T*>(own);
      for_each_vector(2 * count,
                      [=](int i, auto lanes) { memcpy(target + i, source + i, sizeof lanes); });
    });
  }

  /// Leaves the buffer clear.
  void add_to(Complex<T>* grid, const Chunk& chunk, Stripes& stripes) const {
    for_each_run(chunk, stripes, [grid](Complex<T>* own, std::int64_t first, int count) {
      T* __restrict source = reinterpret_cast<T*>(own);
      T* __restrict target = reinterpret_cast<T*>(grid + first);
      for_each_vector(2 * count, [=](int i, auto sum) {
        decltype(sum) term;
        memcpy(&sum, target + i, sizeof sum);
        memcpy(&term, source + i, sizeof sum);
        sum += term;
        memcpy(target + i, &sum, sizeof sum);
      });
    });
    std::memset(data(), 0, size_ * sizeof(Complex<T>));
  }

 private:
  /// Calls step(i, a value of the type that covers the next numbers).
  template <class Step>
  EPICYCLE_INLINE static void for_each_vector(int count, Step step) {
    int i = 0;
    for (; i + kLanes<T> <= count; i += kLanes<T>) step(i, Vector<T>{});
    for (; i < count; i += 2) step(i, typename VectorOf<T, 2 * sizeof(T)>::type{});
  }

  /// Calls visit(own cells, the grid's first, count) for each stretch that does not wrap.
  template <class Visit>
  void for_each_run(const Chunk& chunk, Stripes& stripes, Visit visit) const {
    int first[3] = {0, 0, 0};
    int reach[3] = {1, 1, 1};
    int size[3] = {1, 1, 1};
    for (int axis = 0; axis < D; ++axis) {
      const int at = 3 - D + axis;
      size[at] = grid_.size[axis];
      first[at] = wrapped_cell(chunk.corner[axis] - (width_ / 2 - 1), size[at]);
      reach[at] = std::min(kSide, size[at] - chunk.corner[axis]) + width_ - 1;
    }
    const auto next = [&](int cell, int at) { return cell + 1 < size[at] ? cell + 1 : 0; };
    for (int i = 0, plane = first[0]; i < reach[0]; ++i, plane = next(plane, 0)) {
      const auto plane_lock = D == 3 ? stripes.lock(plane) : std::unique_lock<std::mutex>();
      for (int j = 0, row = first[1]; j < reach[1]; ++j, row = next(row, 1)) {
        Complex<T>* own = cells_.data() + i * plane_step(width_) + j * row_step(width_);
        const std::int64_t start = (std::int64_t{plane} * size[1] + row) * size[2];
        for (int k = 0, cell = first[2], count = 0; k < reach[2];
             k += count, cell = next(cell + count - 1, 2)) {
          count = std::min(reach[2] - k, size[2] - cell);
          if (D == 1) count = std::min(count, kSide - cell % kSide);
          const auto lock =
              D == 3 ? std::unique_lock<std::mutex>() : stripes.lock(D == 2 ? row : cell / kSide);
          visit(own + k, start + cell, count);
        }
      }
    }
  }

  const Grid& grid_;
  int width_;
  int size_;
  Scratch<Complex<T>> cells_;
};

}  // namespace epicycle::EPICYCLE_ISA
