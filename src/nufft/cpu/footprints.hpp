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
  using Kernel = nufft::SpreadingKernel<T, Width>;
  using Point = nufft::TilePoint<T, D>;

  static void spread(const Kernel& kernel, std::span<const Point> points,
                     const Complex<T>* strengths, T* tile) {
    for_each_point<false>(kernel, points, strengths,
                          [=](const Taps& taps, int lane, const Point& point) {
                            const V strength = alternating(strengths[point.index]);
                            V row[kVectors];
                            EPICYCLE_UNROLL
                            for (int v = 0; v < kVectors; ++v)
                              row[v] = taps.row[v][lane] * strength;
                            T* cells = tile + first_number(point);
                            for (int i = 0; i < kPlanes; ++i, cells += kPlaneStep) {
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
    for_each_point<true>(kernel, points, values,
                         [=](const Taps& taps, int lane, const Point& point) {
                           const T* cells = tile + first_number(point);
                           V sum[kVectors];
                           for (int i = 0; i < kPlanes; ++i, cells += kPlaneStep) {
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
                             const T weight = D == 3 ? taps.outer[0][i][lane] : 1;
                             EPICYCLE_UNROLL
                             for (int v = 0; v < kVectors; ++v)
                               sum[v] = i == 0 ? plane[v] * weight : sum[v] + plane[v] * weight;
                           }
                           V total = sum[0] * taps.row[0][lane];
                           EPICYCLE_UNROLL
                           for (int v = 1; v < kVectors; ++v) total += sum[v] * taps.row[v][lane];
                           const auto pair = folded(total);
                           memcpy(values + point.index, &pair, sizeof pair);
                         });
  }

 private:
  using V = Vector<T>;
  using Buffer = TileBuffer<T, D>;
  static constexpr int kVectors = ceil_div(2 * Width, kLanes<T>);
  static constexpr int kRows = D >= 2 ? Width : 1;
  static constexpr int kPlanes = D == 3 ? Width : 1;
  static constexpr int kRowAxis = D == 3 ? 1 : 0;
  static constexpr int kRowStep = 2 * Buffer::row_step(Width);
  static constexpr int kPlaneStep = 2 * Buffer::plane_step(Width);
  static constexpr int kAhead = D == 3 ? 8 : 32;  ///< Points, whose values lie anywhere in memory.

  struct Taps {
    V row[kVectors][kLanes<T>];  ///< For each point, the last axis's taps, each twice.
    T outer[2][Width][kLanes<T>];
  };

  EPICYCLE_INLINE static int first_number(const Point& point) {
    constexpr int kLog = Buffer::kLogSide;
    constexpr unsigned kMask = Buffer::kSide - 1;
    if constexpr (D == 1) return 2 * point.cell;
    return 2 * (point.cell & kMask) + (point.cell >> kLog & kMask) * kRowStep +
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

  EPICYCLE_INLINE static void evaluate(const Kernel& kernel, const Point* points, int count,
                                       Taps& taps) {
    EPICYCLE_UNROLL
    for (int axis = 0; axis < D; ++axis) {
      const V offsets = [&]<int... I>(std::integer_sequence<int, I...> /*lanes*/) {
        return V{points[std::min(I, count - 1)].offset[axis]...};
      }(std::make_integer_sequence<int, kLanes<T>>{});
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
          block[i] = tap < Width ? each[tap] : V{};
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
    for (int first = 0; first < size; first += kLanes<T>) {
      const int count = std::min(kLanes<T>, size - first);
      Taps taps;
      evaluate(kernel, &points[first], count, taps);
      for (int lane = 0; lane < count; ++lane) {
        __builtin_prefetch(values + points[std::min(first + lane + kAhead, size - 1)].index,
                           Writes);
        apply(taps, lane, points[first + lane]);
      }
    }
  }
};

}  // namespace epicycle::EPICYCLE_ISA
