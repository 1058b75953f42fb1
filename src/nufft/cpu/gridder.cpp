// Tile by tile, on any number of threads. Compiled once per instruction set.
#include <algorithm>

#include "nufft/cpu/footprints.hpp"
#include "nufft/cpu/sort.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

template <class T, int D>
class TiledGridder final : public Gridder<T> {
 public:
  TiledGridder(const Grid& grid, const Window& window, Partition sets)
      : grid_(grid), width_(window.width), sets_(std::move(sets)) {
    with_width<T>(width_, [&](auto width) {
      using Loops = Footprints<T, D, width>;
      const auto kernel = Loops::Kernel::fit(window.value);
      spread_ = [kernel](Some points, const Complex<T>* in, T* tile) {
        Loops::spread(kernel, points, in, tile);
      };
      interpolate_ = [kernel](Some points, const T* tile, Complex<T>* out) {
        Loops::interpolate(kernel, points, tile, out);
      };
    });
  }

  Census sort(Call& call, const Coordinates& points) override {
    return sorted_.sort(call, grid_, points, sets_, width_);
  }

  void spread(Call& call, const Complex<T>* strengths, Complex<T>* grids,
              Range range) const override {
    call.zero(grids, range.count() * grid_.count());
    Stripes stripes(call.threads() > 1);
    for_each_chunk(call, range,
                   [&](const TileBuffer<T, D>& tile, const Chunk& chunk, std::int64_t values,
                       std::int64_t cells) {
                     spread_(points_of(chunk), strengths + values, tile.data());
                     tile.add_to(grids + cells, chunk, stripes);
                   });
  }

  void interpolate(Call& call, const Complex<T>* grids, Complex<T>* out,
                   Range range) const override {
    for_each_chunk(call, range,
                   [&](const TileBuffer<T, D>& tile, const Chunk& chunk, std::int64_t values,
                       std::int64_t cells) {
                     tile.fill_from(grids + cells, chunk);
                     interpolate_(points_of(chunk), tile.data(), out + values);
                   });
  }

 private:
  using Some = std::span<const TilePoint<T, D>>;

  [[nodiscard]] Some points_of(const Chunk& chunk) const {
    return {&sorted_.points[chunk.begin], chunk.end - chunk.begin};
  }

  /// Calls visit(buffer, chunk, what to add to its points' indices, its grid's first cell).
  template <class Visit>
  void for_each_chunk(Call& call, Range range, Visit visit) const {
    constexpr std::int64_t kTasksPerThread = 16;
    std::span<const Chunk> chunks = sorted_.chunks;
    if (sets_.ragged()) {
      chunks = {std::ranges::lower_bound(chunks, range.begin, {}, &Chunk::set),
                std::ranges::lower_bound(chunks, range.end, {}, &Chunk::set)};
    }
    const std::int64_t count = std::ssize(chunks) * (sets_.ragged() ? 1 : range.count());
    const std::int64_t tasks =
        std::min(count, call.threads() == 1 ? 1 : call.threads() * kTasksPerThread);
    call.crew().for_each(tasks, [&](std::int64_t task) {
      const TileBuffer<T, D> buffer(grid_, width_);
      for (std::int64_t i = count * task / tasks; i < count * (task + 1) / tasks; ++i) {
        const Chunk& chunk = chunks[i % std::ssize(chunks)];
        const std::int64_t transform =
            sets_.ragged() ? chunk.set - range.begin : i / std::ssize(chunks);
        visit(buffer, chunk,
              sets_.ragged() ? -sets_.offsets[range.begin] : transform * sets_.points,
              transform * grid_.count());
        call.crew().checkpoint();
      }
    });
  }

  Grid grid_;
  int width_;
  Partition sets_;
  TiledPoints<T, D> sorted_;
  std::function<void(Some, const Complex<T>*, T*)> spread_;
  std::function<void(Some, const T*, Complex<T>*)> interpolate_;
};

}  // namespace

template <class T>
std::unique_ptr<Gridder<T>> exported_gridder(const Grid& grid, const Window& window,
                                             const Partition& partition) {
  if (grid.dimensions == 1) return std::make_unique<TiledGridder<T, 1>>(grid, window, partition);
  if (grid.dimensions == 2) return std::make_unique<TiledGridder<T, 2>>(grid, window, partition);
  return std::make_unique<TiledGridder<T, 3>>(grid, window, partition);
}

template std::unique_ptr<Gridder<float>> exported_gridder(const Grid&, const Window&,
                                                          const Partition&);
template std::unique_ptr<Gridder<double>> exported_gridder(const Grid&, const Window&,
                                                           const Partition&);

}  // namespace epicycle::EPICYCLE_ISA
