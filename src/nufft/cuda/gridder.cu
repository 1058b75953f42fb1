#include "nufft/cuda/line.cuh"
#include "nufft/cuda/sort.cuh"
#include "nufft/cuda/sweeps.cuh"
#include "runtime/cuda/each.cuh"

namespace epicycle::nufft {
namespace gpu {
namespace {

constexpr std::int64_t kMostInGrid = 65535;

template <class T, int D, int Width>
class PencilGridder final : public Gridder<T> {
 public:
  PencilGridder(const Grid& grid, const Window& window, Partition sets)
      : kernel_(SpreadingKernel<T, Width>::fit(window.value)),
        keys_(grid, Width),
        sets_(std::move(sets)) {}

  [[nodiscard]] const SpreadingKernel<T, Width>& kernel() const { return kernel_; }

  Census sort(Call& call, const Coordinates& points) override {
    return sorted_.sort(call, keys_, points, sets_);
  }

  void spread(Call& call, const Complex<T>* strengths, Complex<T>* grids,
              Range range) const override {
    const auto at_home = room_at_home(call, range);
    if (at_home) move_values<true>(call, strengths, at_home.get(), range);
    call.zero(grids, range.count() * keys_.grid.count());
    launch(call, spread_kernel<T, D, Width>,
           at_home ? at_home.get() : const_cast<Complex<T>*>(strengths), grids, range);
  }

  void interpolate(Call& call, const Complex<T>* grids, Complex<T>* values,
                   Range range) const override {
    const auto at_home = room_at_home(call, range);
    launch(call, interpolate_kernel<T, D, Width>, at_home ? at_home.get() : values,
           const_cast<Complex<T>*>(grids), range);
    if (at_home) move_values<false>(call, at_home.get(), values, range);
  }

 private:
  using Shape = Team<T, D, Width>;
  using Job = Sweep<T, D, Width>;

  Memory<Complex<T>> room_at_home(Call& call, Range range) const {
    return sorted_.homes ? call.allocate<Complex<T>>(range.count() * sets_.points) : nullptr;
  }

  template <bool Home>
  void move_values(Call& call, const Complex<T>* from, Complex<T>* to, Range range) const {
    const dim3 blocks(ceil_div(sets_.points, Stretch::kPoints), range.count());
    move_values_kernel<T, Home><<<blocks, Stretch::kThreads, 0, stream_of(call)>>>(
        sorted_.homes.get(), sets_.points, from, to);
  }

  /// As long as leaves every processor several times the teams that it can hold.
  static int points_per_team(std::int64_t points) {
    constexpr std::int64_t kThreadsWanted = 1 << 19;
    // With more, the points that are under way at once would outgrow the L2 cache.
    constexpr std::int64_t kMostRounds = D == 1 ? 8 : 4;
    return Shape::kThreads *
           static_cast<int>(std::clamp<std::int64_t>(points / kThreadsWanted, 1, kMostRounds));
  }

  void launch(Call& call, void (*kernel)(Job), Complex<T>* values, Complex<T>* grids,
              Range range) const {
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
          sorted_.points.get(),
          sorted_.order.get() + (sets_.ragged() ? sets_.offsets[first] : 0),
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
  SortedPoints<T, D> sorted_;
};

/// Without a sort where line.cuh is quicker, and else by pencils.
template <class T, int Width>
class LineGridder final : public Gridder<T> {
 public:
  LineGridder(const Grid& grid, const Window& window, const Partition& sets)
      : pencils_(grid, window, sets),
        grid_(grid),
        count_(static_cast<int>(sets.points)),
        ragged_(sets.ragged()) {}

  Census sort(Call& call, const Coordinates& given) override {
    const int cells = grid_.size[0];
    const bool cached = cells * sizeof(Complex<T>) <= cuda::attribute(cudaDevAttrL2CacheSize) / 2U;
    if (ragged_ || !cached || cells < Width || count_ == 0) return pencils_.sort(call, given);
    points_ = call.allocate<LinePoint<T>>(count_);
    const auto sampled = call.allocate<unsigned>(cells);
    call.zero(sampled.get(), cells);
    const Census census = take_census(call, [&](Census* found) {
      each_on_gpu(call, count_,
                  PlaceOnLine<T>{grid_, given, Width, points_.get(), sampled.get(), found});
    });
    crowded_ = census.crowd > 0;
    return crowded_ ? pencils_.sort(call, given) : census;
  }

  void spread(Call& call, const Complex<T>* strengths, Complex<T>* grids,
              Range range) const override {
    if (!points_ || crowded_) return pencils_.spread(call, strengths, grids, range);
    call.zero(grids, range.count() * grid_.count());
    launch(call, spread_line_kernel<T, Width>, const_cast<Complex<T>*>(strengths), grids,
           range.count());
  }

  void interpolate(Call& call, const Complex<T>* grids, Complex<T>* values,
                   Range range) const override {
    if (!points_) return pencils_.interpolate(call, grids, values, range);
    launch(call, interpolate_line_kernel<T, Width>, values, const_cast<Complex<T>*>(grids),
           range.count());
  }

 private:
  using Job = LineJob<T, Width>;

  void launch(Call& call, void (*kernel)(Job), Complex<T>* values, Complex<T>* grids,
              std::int64_t transforms) const {
    for (std::int64_t first = 0; first < transforms; first += kMostInGrid) {
      const dim3 blocks(ceil_div(count_, Job::kBlockThreads),
                        std::min(kMostInGrid, transforms - first));
      kernel<<<blocks, Job::kBlockThreads, 0, stream_of(call)>>>(
          {pencils_.kernel(), points_.get(), count_, grid_.size[0], values + first * count_,
           grids + first * grid_.count()});
    }
  }

  PencilGridder<T, 1, Width> pencils_;
  Grid grid_;
  int count_;
  bool ragged_;
  bool crowded_ = false;
  Memory<LinePoint<T>> points_;
};

}  // namespace
}  // namespace gpu

template <class T>
std::unique_ptr<Gridder<T>> gpu_gridder(const Grid& grid, const Window& window,
                                        const Partition& partition) {
  return with_width<T>(window.width, [&](auto width) -> std::unique_ptr<Gridder<T>> {
    constexpr int kWidth = decltype(width)::value;
    using InOneDimension =
        std::conditional_t<kWidth * sizeof(Complex<T>) <= gpu::kMostBytesUnsorted,
                           gpu::LineGridder<T, kWidth>, gpu::PencilGridder<T, 1, kWidth>>;
    if (grid.dimensions == 1) return std::make_unique<InOneDimension>(grid, window, partition);
    if (grid.dimensions == 2)
      return std::make_unique<gpu::PencilGridder<T, 2, kWidth>>(grid, window, partition);
    return std::make_unique<gpu::PencilGridder<T, 3, kWidth>>(grid, window, partition);
  });
}

template std::unique_ptr<Gridder<float>> gpu_gridder(const Grid&, const Window&, const Partition&);
template std::unique_ptr<Gridder<double>> gpu_gridder(const Grid&, const Window&, const Partition&);

}  // namespace epicycle::nufft
