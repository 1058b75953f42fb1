// A counting sort by tile. Blocks of points count apart, so that threads can then place them at
// once.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <utility>

#include "nufft/cpu/locator.hpp"
#include "runtime/cpu/scratch.hpp"

namespace epicycle::EPICYCLE_ISA {

/// Sorts the points `begin` to `end`, and returns where each tile's points end.
template <class T, int D>
std::vector<std::uint32_t> sort_set(Call& call, const Tiling<D> tiling,
                                    const Locator<T, D>& locator, Range set,
                                    TilePoint<T, D>* sorted, std::atomic<bool>& all_finite) {
  constexpr std::int64_t kFewestPerBlock = 1 << 14;
  const auto blocks = std::clamp<std::int64_t>(
      set.count() / std::max(tiling.count, kFewestPerBlock), 1, call.threads());
  std::vector<std::uint32_t> places(blocks * tiling.count);
  const auto for_each_point = [&](auto visit) {
    call.crew().for_each(blocks, [&](std::int64_t block) {
      std::uint32_t* own_places = places.data() + block * tiling.count;
      const std::int64_t end = set.begin + set.count() * (block + 1) / blocks;
      for (std::int64_t first = set.begin + set.count() * block / blocks; first < end;
           first += Locator<T, D>::kPoints) {
        const auto count =
            static_cast<int>(std::min<std::int64_t>(Locator<T, D>::kPoints, end - first));
        typename Locator<T, D>::Block found;
        if (!locator.locate(first, count, found)) all_finite = false;
        const Tiling<D> own = tiling;  // A copy, which the stores below cannot alias.
        for (int i = 0; i < count; ++i) {
          TilePoint<T, D> point{static_cast<std::uint32_t>(first + i), 0, {}};
          int tile = 0;
          EPICYCLE_UNROLL
          for (int axis = 0; axis < D; ++axis) {
            const int cell = found.cell[i * D + axis];
            tile = tile * own.along[axis] + (cell >> Tiling<D>::kLogSide);
            point.cell = point.cell << Tiling<D>::kLogSide | (cell & (Tiling<D>::kSide - 1));
            point.offset[axis] = found.offset[i * D + axis];
          }
          visit(own_places[tile]++, point);
        }
      }
    });
  };

  for_each_point([](std::uint32_t /*place*/, const TilePoint<T, D>& /*point*/) {});
  auto next = static_cast<std::uint32_t>(set.begin);
  for (std::int64_t tile = 0; tile < tiling.count; ++tile) {
    for (std::int64_t block = 0; block < blocks; ++block)
      next += std::exchange(places[block * tiling.count + tile], next);
  }
  for_each_point([sorted](std::uint32_t place, const TilePoint<T, D>& point) {
    __builtin_prefetch(reinterpret_cast<const char*>(sorted + place) + 64, 1);
    sorted[place] = point;
  });
  return {places.end() - tiling.count, places.end()};
}

/// In three dimensions a tile outgrows the nearest cache, so its points go block by block, or
/// plane by plane.
template <class T>
void order_within(TilePoint<T, 3>* points, int count, bool by_plane) {
  constexpr int kBlocks = 64;
  const auto block_of = [by_plane](const TilePoint<T, 3>& point) {
    if (by_plane) return point.cell >> 8;
    return (point.cell >> 6 & 0x30) | (point.cell >> 4 & 0xC) | (point.cell >> 2 & 0x3);
  };
  if (count < kBlocks) return;
  const Scratch<TilePoint<T, 3>> copy(count);
  std::copy_n(points, count, copy.data());
  std::array<int, kBlocks + 1> places{};
  for (int i = 0; i < count; ++i) ++places[block_of(points[i]) + 1];
  std::partial_sum(places.begin(), places.end(), places.begin());
  for (int i = 0; i < count; ++i) points[places[block_of(copy[i])]++] = copy[i];
}

/// Census::crowd, from a sample of a chunk's points.
template <class T, int D>
unsigned crowd_in(const TilePoint<T, D>* points, int count) {
  constexpr int kStride = 37;
  constexpr int kFewestSampled = 10;
  static_assert(Chunk::kMostPoints / kStride < 255);
  if (count < kStride * kFewestSampled) return 0;
  std::array<std::uint8_t, 1 << (D * Tiling<D>::kLogSide)> sampled{};
  int most = 0;
  for (int i = 0; i < count; i += kStride) most = std::max<int>(most, ++sampled[points[i].cell]);
  return most < kFewestSampled ? 0 : most * kStride;
}

template <int D>
void add_chunks(const Tiling<D>& tiling, std::int64_t set, std::uint32_t begin,
                const std::vector<std::uint32_t>& ends, std::vector<Chunk>& chunks) {
  for (std::int64_t tile = 0; tile < tiling.count; ++tile) {
    if (begin == ends[tile]) continue;
    Chunk chunk{.set = set};
    for (std::int64_t axis = D - 1, rest = tile; axis >= 0; rest /= tiling.along[axis--]) {
      chunk.corner[axis] = static_cast<int>(rest % tiling.along[axis]) * Tiling<D>::kSide;
    }
    for (; begin < ends[tile]; begin = chunk.end) {
      chunk.begin = begin;
      chunk.end = std::min(ends[tile], begin + Chunk::kMostPoints);
      chunks.push_back(chunk);
    }
  }
}

template <class T, int D>
struct TiledPoints {
  Memory<TilePoint<T, D>> points;
  std::vector<Chunk> chunks;  ///< In order of set.

  Census sort(Call& call, const Grid& grid, const Coordinates& given, const Partition& sets,
              int width);
};

template <class T, int D>
Census TiledPoints<T, D>::sort(Call& call, const Grid& grid, const Coordinates& given,
                               const Partition& sets, int width) {
  constexpr std::int64_t kSetsPerTask = 16;
  constexpr std::int64_t kChunksPerTask = 16;
  points = call.allocate<TilePoint<T, D>>(given.count);
  const Tiling<D> tiling(grid);
  const Locator<T, D> locator(grid, given);
  std::atomic<bool> finite = true;
  std::vector<std::vector<Chunk>> found(ceil_div(sets.sets(), kSetsPerTask));
  call.crew().for_each(std::ssize(found), [&](std::int64_t task) {
    for (std::int64_t set = task * kSetsPerTask;
         set < std::min(sets.sets(), (task + 1) * kSetsPerTask); ++set) {
      const Range own{sets.first_value(set), sets.first_value(set + 1)};
      const auto ends = sort_set<T, D>(call, tiling, locator, own, points.get(), finite);
      add_chunks(tiling, set, own.begin, ends, found[task]);
    }
  });
  for (const auto& some : found) chunks.insert(chunks.end(), some.begin(), some.end());

  std::vector<unsigned> crowds(ceil_div(std::ssize(chunks), kChunksPerTask));
  call.crew().for_each(std::ssize(crowds), [&](std::int64_t task) {
    const auto first = chunks.begin() + task * kChunksPerTask;
    for (const Chunk& chunk : std::span(first, std::min(kChunksPerTask, chunks.end() - first))) {
      const auto count = static_cast<int>(chunk.end - chunk.begin);
      if (sizeof(T) == sizeof(float))
        crowds[task] = std::max(crowds[task], crowd_in(&points[chunk.begin], count));
      if constexpr (D == 3) order_within(&points[chunk.begin], count, goes_by_plane<T>(D, width));
    }
  });
  // Each chunk is summed apart, but a crowded cell then takes a term from each of them.
  const auto crowded_chunks =
      static_cast<unsigned>(kChunksPerTask * std::ranges::count_if(crowds, std::identity{}));
  return {!finite, crowds.empty() ? 0 : std::ranges::max(crowds) + crowded_chunks};
}

}  // namespace epicycle::EPICYCLE_ISA
