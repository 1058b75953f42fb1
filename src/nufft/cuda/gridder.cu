#include "nufft/cuda/sort.cuh"
#include "nufft/cuda/sweeps.cuh"
#include "runtime/cuda/each.cuh"

namespace epicycle::nufft {
namespace gpu {
namespace {

template <class T, int D, int Width>
class PencilGridder final : public Gridder<T> {
 public:
  PencilGridder(const Grid& grid, const Window& window, Partition sets)
      : kernel_(SpreadingKernel<T, Width>::fit(window.value)),
        keys_(grid, Width),
        sets_(std::move(sets)) {}

  Census sort(Call& call, const Coordinates& points) override {
    points_ = call.allocate<SortedPoint<T, D>>(points.count);
    return sort_points(call, keys_, points, sets_, points_.get());
  }

  void spread(Call& call, const Complex<T>* strengths, Complex<T>* grids,
              Range range) const override {
    call.zero(grids, range.count() * keys_.grid.count());
    launch(call, spread_kernel<T, D, Width>, const_cast<Complex<T>*>(strengths), grids, range);
  }

  void interpolate(Call& call, const Complex<T>* grids, Complex<T>* values,
                   Range range) const override {
    launch(call, interpolate_kernel<T, D, Width>, values, const_cast<Complex<T>*>(grids), range);
  }

 private:
  using Shape = Team<T, D, Width>;
  using Job = Sweep<T, D, Width>;

  /// As long as leaves every processor several times the teams that it can hold.
  static int points_per_team(std::int64_t points) {
    constexpr std::int64_t kThreadsWanted = 1 << 19;
    constexpr std::int64_t kMostRounds = D == 1 ? 16 : 8;
    return Shape::kThreads *
           static_cast<int>(std::clamp<std::int64_t>(points / kThreadsWanted, 1, kMostRounds));
  }

  void launch(Call& call, void (*kernel)(Job), Complex<T>* values, Complex<T>* grids,
              Range range) const {
    constexpr std::int64_t kMostInGrid = 65535;
    const std::int64_t cells = keys_.grid.count();
    const std::int64_t together = sets_.ragged() ? transforms_per_sort(keys_) : kMostInGrid;
    for (std::int64_t first = range.begin, end = 0; first < range.end; first = end) {
      const std::int64_t base = sets_.ragged() ? first / together * together : first;
      end = std::min(range.end, base + together);
      const std::int64_t all_points = sets_.first_value(end) - sets_.first_value(first);
      if (all_points == 0) continue;
      // A ragged batch's keys count from `base`, and its points' indices from its very first.
      const Job job{
          kernel_,
          keys_,
          points_.get() + (sets_.ragged() ? sets_.offsets[first] : 0),
          static_cast<int>(sets_.ragged() ? all_points : sets_.points),
          points_per_team(all_points),
          values + (sets_.ragged() ? 0 : sets_.first_value(first)) - sets_.first_value(range.begin),
          grids + (base - range.begin) * cells,
          sets_.points};
      const dim3 blocks(ceil_div(job.count, job.per_team * Rounds<T, D, Width>::kTeams),
                        sets_.ragged() ? 1 : end - first);
      kernel<<<blocks, Shape::kBlockThreads, 0, stream_of(call)>>>(job);
    }
  }

  SpreadingKernel<T, Width> kernel_;
  Keys keys_;
  Partition sets_;
  Memory<SortedPoint<T, D>> points_;
};

}  // namespace
}  // namespace gpu

template <class T>
std::unique_ptr<Gridder<T>> gpu_gridder(const Grid& grid, const Window& window,
                                        const Partition& partition) {
  return with_width<T>(window.width, [&](auto width) -> std::unique_ptr<Gridder<T>> {
    constexpr int kWidth = decltype(width)::value;
    if (grid.dimensions == 1)
      return std::make_unique<gpu::PencilGridder<T, 1, kWidth>>(grid, window, partition);
    if (grid.dimensions == 2)
      return std::make_unique<gpu::PencilGridder<T, 2, kWidth>>(grid, window, partition);
    return std::make_unique<gpu::PencilGridder<T, 3, kWidth>>(grid, window, partition);
  });
}

template std::unique_ptr<Gridder<float>> gpu_gridder(const Grid&, const Window&, const Partition&);
template std::unique_ptr<Gridder<double>> gpu_gridder(const Grid&, const Window&, const Partition&);

}  // namespace epicycle::nufft
