// A counting sort. Blocks of points count apart, so that threads can then place them at once.
#include "nufft/tiling.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <numeric>
#include <utility>

#include "nufft/kernel.hpp"
#include "runtime/cpu/scratch.hpp"

namespace epicycle::nufft {
namespace {

template <class T, int D>
struct Located {
  std::int64_t tile;
  TilePoint<T, D> point;
};

template <class T, int D>
EPICYCLE_INLINE Located<T, D> locate(const Grid& grid, const Tiling<D>& tiling,
                                     const Coordinates& given, std::int64_t index, bool& finite) {
  Located<T, D> found{0, {static_cast<std::uint32_t>(index), 0, {}}};
  EPICYCLE_UNROLL
  for (int axis = 0; axis < D; ++axis) {
    const auto [cell, share] = grid.place(given.position(index, axis, finite), axis);
    found.tile = found.tile * tiling.along[axis] + (cell >> Tiling<D>::kLogSide);
    found.point.cell = found.point.cell << Tiling<D>::kLogSide | (cell & (Tiling<D>::kSide - 1));
    found.point.offset[axis] = offset_at<T>(leading_bits<T>(share));
  }
  return found;
}

/// Sorts the points `begin` to `end`, and returns where each tile's points end.
template <class T, int D>
std::vector<std::uint32_t> sort_set(Call& call, const Grid& grid, const Coordinates& given,
                                    Range set, TilePoint<T, D>* sorted,
                                    std::atomic<bool>& all_finite) {
  constexpr std::int64_t kFewestPerBlock = 1 << 14;
  const Tiling<D> tiling(grid);
  const auto blocks = std::clamp<std::int64_t>(
      set.count() / std::max(tiling.count, kFewestPerBlock), 1, call.threads());
  std::vector<std::uint32_t> places(blocks * tiling.count);
  const auto for_each_point = [&](auto visit) {
    call.crew().for_each(blocks, [&](std::int64_t block) {
      // Copies, which the stores below cannot alias.
      const auto [own_grid, own_tiling, own_given] = std::tuple(grid, tiling, given);
      std::uint32_t* own_places = places.data() + block * tiling.count;
      const std::int64_t end = set.begin + set.count() * (block + 1) / blocks;
      bool finite = true;
      for (std::int64_t i = set.begin + set.count() * block / blocks; i < end; ++i) {
        const auto found = locate<T, D>(own_grid, own_tiling, own_given, i, finite);
        visit(own_places[found.tile]++, found.point);
      }
      if (!finite) all_finite = false;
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

/// In three dimensions a tile outgrows the nearest cache, so its points go block by block.
template <class T>
void order_within(TilePoint<T, 3>* points, int count) {
  constexpr int kBlocks = 64;
  const auto block_of = [](const TilePoint<T, 3>& point) {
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

/// Whether a sample of the points shows hundreds of them in one cell.
template <class T, int D>
bool is_crowded(const TilePoint<T, D>* points, int count) {
  constexpr int kStride = 31;
  constexpr int kMostSampled = 12;
  if (count < kStride * kMostSampled) return false;
  std::array<std::uint8_t, 1 << (D * Tiling<D>::kLogSide)> sampled{};
  for (int i = 0; i < count; i += kStride) {
    if (++sampled[points[i].cell] > kMostSampled) return true;
  }
  return false;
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

}  // namespace

template <class T, int D>
Census TiledPoints<T, D>::sort(Call& call, const Grid& grid, const Coordinates& given,
                               const Partition& sets) {
  constexpr std::int64_t kSetsPerTask = 16;
  constexpr std::int64_t kChunksPerTask = 16;
  constexpr std::uint32_t kMostInTile = 256 * Chunk::kMostPoints;
  points = call.allocate<TilePoint<T, D>>(given.count);
  std::atomic<bool> finite = true;
  std::atomic<bool> crowded = false;
  std::vector<std::vector<Chunk>> found(ceil_div(sets.sets(), kSetsPerTask));
  call.crew().for_each(std::ssize(found), [&](std::int64_t task) {
    for (std::int64_t set = task * kSetsPerTask;
         set < std::min(sets.sets(), (task + 1) * kSetsPerTask); ++set) {
      const Range own{sets.first_value(set), sets.first_value(set + 1)};
      const auto ends = sort_set<T, D>(call, grid, given, own, points.get(), finite);
      add_chunks(Tiling<D>(grid), set, own.begin, ends, found[task]);
      const auto too_many = [](std::uint32_t a, std::uint32_t b) { return b - a > kMostInTile; };
      if (too_many(own.begin, ends[0]) || std::ranges::adjacent_find(ends, too_many) != ends.end())
        crowded = true;
    }
  });
  for (const auto& some : found) chunks.insert(chunks.end(), some.begin(), some.end());

  call.crew().for_each(ceil_div(std::ssize(chunks), kChunksPerTask), [&](std::int64_t task) {
    const auto first = chunks.begin() + task * kChunksPerTask;
    for (const Chunk& chunk : std::span(first, std::min(kChunksPerTask, chunks.end() - first))) {
      const auto count = static_cast<int>(chunk.end - chunk.begin);
      if (sizeof(T) == sizeof(float) && is_crowded(&points[chunk.begin], count)) crowded = true;
      if constexpr (D == 3) order_within(&points[chunk.begin], count);
    }
  });
  return {finite, crowded};
}

template struct TiledPoints<float, 1>;
template struct TiledPoints<float, 2>;
template struct TiledPoints<float, 3>;
template struct TiledPoints<double, 1>;
template struct TiledPoints<double, 2>;
template struct TiledPoints<double, 3>;

}  // namespace epicycle::nufft
