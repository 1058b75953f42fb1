// Spreading onto a tile and interpolating from it. Taps are evaluated with a point in each lane,
// and applied with a row of cells in each vector.
#pragma once

#include "nufft/cpu/tile_buffer.hpp"
#include "nufft/kernel.hpp"
#include "runtime/cpu/shuffles.hpp"

namespace epicycle::EPICYCLE_ISA {

template <class T, int D, int Width>
class Footprints {
 public:
  using Kernel = SpreadingKernel<T, Width>;
  using Point = TilePoint<T, D>;

  static void spread(const Kernel& kernel, std::span<const Point> points,
                     const Complex<T>* strengths, T* tile) {
    for_each_point<false>(
        kernel, points, strengths, [=](Taps& taps, int lane, const Point& point, int first_plane) {
          const V strength = alternating(strengths[point.index]);
          V row[kVectors];
          EPICYCLE_UNROLL
          for (int v = 0; v < kVectors; ++v) row[v] = taps.row[v][lane] * strength;
          T* cells = tile + first_number(point) + first_plane * kPlaneStep;
          for (int i = first_plane; i < first_plane + kPlanesAtOnce; ++i, cells += kPlaneStep) {
            V in_plane[kVectors];
            EPICYCLE_UNROLL
            for (int v = 0; v < kVectors; ++v)
              in_plane[v] = D == 3 ? row[v] * taps.outer[0][i][lane] : row[v];
            EPICYCLE_UNROLL
            for (int j = 0; j < kRows; ++j) {
              const T weight = D == 1 ? 1 : taps.outer[kRowAxis][j][lane];
              EPICYCLE_UNROLL
              for (int v = 0; v < kVectors; ++v) {
                T* at = cells + j * kRowStep + v * kLanes<T>;
                store(at, load(at) + in_plane[v] * weight);
              }
            }
          }
        });
  }

  static void interpolate(const Kernel& kernel, std::span<const Point> points, const T* tile,
                          Complex<T>* values) {
    for_each_point<true>(
        kernel, points, values, [=](Taps& taps, int lane, const Point& point, int first_plane) {
          const T* cells = tile + first_number(point) + first_plane * kPlaneStep;
          V total = first_plane == 0 ? V{} : taps.partial[lane];
          for (int i = first_plane; i < first_plane + kPlanesAtOnce; ++i, cells += kPlaneStep) {
            V plane[kVectors];
            EPICYCLE_UNROLL
            for (int j = 0; j < kRows; ++j) {
              const T weight = D == 1 ? 1 : taps.outer[kRowAxis][j][lane];
              EPICYCLE_UNROLL
              for (int v = 0; v < kVectors; ++v) {
                const V term = load(cells + j * kRowStep + v * kLanes<T>) * weight;
                plane[v] = j == 0 ? term : plane[v] + term;
              }
            }
            V sum = plane[0] * taps.row[0][lane];
            EPICYCLE_UNROLL
            for (int v = 1; v < kVectors; ++v) sum += plane[v] * taps.row[v][lane];
            total += D == 3 ? sum * taps.outer[0][i][lane] : sum;
          }
          if (first_plane + kPlanesAtOnce < kPlanes) {
            taps.partial[lane] = total;
          } else {
            const auto pair = folded(total);
            memcpy(values + point.index, &pair, sizeof pair);
          }
        });
  }

 private:
  using V = Vector<T>;
  using Buffer = TileBuffer<T, D>;
  /// Rows of doubles start at an even cell: one more vector costs less than every one unaligned.
  static constexpr int kShifts = sizeof(T) == sizeof(double) && kVectorBytes >= 32 ? 1 : 0;
  static constexpr int kVectors = ceil_div(2 * (Width + kShifts), kLanes<T>);
  static constexpr int kRows = D >= 2 ? Width : 1;
  static constexpr int kPlanes = D == 3 ? Width : 1;
  static constexpr int kPlanesAtOnce = goes_by_plane<T>(D, Width) ? 1 : kPlanes;
  static constexpr int kVectorsOfPoints = kPlanesAtOnce < kPlanes ? 24 / kLanes<T> : 1;
  static constexpr int kRowAxis = D == 3 ? 1 : 0;
  static constexpr int kRowStep = 2 * Buffer::row_step(Width);
  static constexpr int kPlaneStep = 2 * Buffer::plane_step(Width);
  static constexpr int kAhead = 32;  ///< Points, whose values lie anywhere in memory.

  struct Taps {
    V row[kVectors][kLanes<T>];  ///< For each point, the last axis's taps, each twice.
    T outer[2][Width][kLanes<T>];
    V partial[kLanes<T>];
  };

  EPICYCLE_INLINE static int first_number(const Point& point) {
    constexpr int kLog = Buffer::kLogSide;
    constexpr unsigned kMask = Buffer::kSide - 1;
    return 2 * (point.cell & (kMask - kShifts)) +
           (D >= 2 ? (point.cell >> kLog & kMask) * kRowStep : 0) +
           (D == 3 ? (point.cell >> 2 * kLog) * kPlaneStep : 0);
  }

  EPICYCLE_INLINE static V alternating(const Complex<T>& value) {
    if constexpr (sizeof(T) == sizeof(float)) {
      return bit_cast<V>(bit_cast<std::uint64_t>(value) | Vector<std::uint64_t>{});
    } else {
      return shuffled<[](int i) { return i % 2 * kLanes<T> + i; }>(value.re - V{}, value.im - V{});
    }
  }

  /// The sums of the even lanes and of the odd ones.
  template <class Wide>
  EPICYCLE_INLINE static auto folded(const Wide& lanes) {
    if constexpr (sizeof(Wide) == 2 * sizeof(T)) {
      return lanes;
    } else {
      constexpr int kHalf = sizeof(Wide) / sizeof(T) / 2;
      return [&]<int... I>(std::integer_sequence<int, I...> /*lanes*/) {
        return folded(__builtin_shufflevector(lanes, lanes, I...) +
                      __builtin_shufflevector(lanes, lanes, kHalf + I...));
      }(std::make_integer_sequence<int, kHalf>{});
    }
  }

  /// of(point) in each lane. Past `count`, the last one repeats.
  template <class Of>
  EPICYCLE_INLINE static V gathered(const Point* points, int count, Of of) {
    return [&]<int... I>(std::integer_sequence<int, I...> /*lanes*/) {
      return V{of(points[std::min(I, count - 1)])...};
    }(std::make_integer_sequence<int, kLanes<T>>{});
  }

  EPICYCLE_INLINE static void evaluate(const Kernel& kernel, const Point* points, int count,
                                       Taps& taps) {
    const auto shifted = gathered(points, count, [](const Point& point) {
                           return static_cast<T>(point.cell & kShifts);
                         }) > 0;
    EPICYCLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const V offsets =
          gathered(points, count, [axis](const Point& point) { return point.offset[axis]; });
      V each[Width];
      kernel.evaluate(offsets, each);
      if (D > 1 && axis < D - 1) {
        EPICYCLE_UNROLL
        for (int tap = 0; tap < Width; ++tap) store(taps.outer[axis][tap], each[tap]);
        continue;
      }
      EPICYCLE_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        V block[kLanes<T>];
        EPICYCLE_UNROLL
        for (int i = 0; i < kLanes<T>; ++i) {
          const int tap = (v * kLanes<T> + i) / 2;
          const V own = tap < Width ? each[tap] : V{};
          block[i] = kShifts == 0 ? own
                     : shifted    ? (tap > 0 && tap <= Width ? each[tap - 1] : V{})
                                  : own;
        }
        transpose(block);
        EPICYCLE_UNROLL
        for (int i = 0; i < kLanes<T>; ++i) taps.row[v][i] = block[i];
      }
    }
  }

  template <bool Writes, class Apply>
  EPICYCLE_INLINE static void for_each_point(const Kernel& kernel, std::span<const Point> points,
                                             const Complex<T>* values, Apply apply) {
    const auto size = static_cast<int>(points.size());
    for (int i = 0; i < std::min(size, kAhead); ++i)
      __builtin_prefetch(values + points[i].index, Writes);
    constexpr int kAtOnce = kVectorsOfPoints * kLanes<T>;
    for (int first = 0; first < size; first += kAtOnce) {
      const int count = std::min(kAtOnce, size - first);
      Taps taps[kVectorsOfPoints];
      for (int i = 0; i < count; i += kLanes<T>)
        evaluate(kernel, &points[first + i], count - i, taps[i / kLanes<T>]);
      for (int plane = 0; plane < kPlanes; plane += kPlanesAtOnce) {
        for (unsigned i = 0, end = count; i < end; ++i) {
          if (plane == 0)
            __builtin_prefetch(values + points[std::min<int>(first + i + kAhead, size - 1)].index,
                               Writes);
          apply(taps[kVectorsOfPoints == 1 ? 0 : i / kLanes<T>], i % kLanes<T>, points[first + i],
                plane);
        }
      }
    }
  }
};

}  // namespace epicycle::EPICYCLE_ISA
