#include "nufft/maps.hpp"
#include "nufft/pointwise.hpp"
#include "runtime/each.hpp"
#include "runtime/require.hpp"

namespace epicycle::nufft {
namespace {

template <class T>
std::unique_ptr<Gridder<T>> gridder_for(const Call& call, const Grid& grid, const Window& window,
                                        const Partition& sets) {
  if constexpr (kWithCuda) {
    if (call.on_gpu()) return gpu_gridder<T>(grid, window, sets);
  }
  return EPICYCLE_FOR_HOST_ISA(exported_gridder<T>(grid, window, sets));
}

/// Calls step(in, out) on copies in double.
template <class T, class Step>
void through_double(Call& call, const Complex<T>* in, std::int64_t in_count, Complex<T>* out,
                    std::int64_t out_count, Step step) {
  if constexpr (std::is_same_v<T, float>) {
    const auto wide_in = call.allocate<Complex<double>>(in_count);
    const auto wide_out = call.allocate<Complex<double>>(out_count);
    each(call, in_count, Convert<Complex<float>, double>{in, wide_in.get()});
    step(wide_in.get(), wide_out.get());
    each(call, out_count, Convert<Complex<double>, float>{wide_out.get(), out});
  }
}

}  // namespace

Grid checked_grid(const Call& call, int dimensions, const double* cells, std::size_t cell_bytes) {
  double count = 1;
  for (int axis = 0; axis < dimensions; ++axis) count *= cells[axis];
  require(count <= kMostIndices, call.caller(), ": this needs a grid of ", count,
          " cells, and the limit is 2^31");
  call.require_room(count * static_cast<double>(cell_bytes), "the grid");
  Grid grid;
  grid.dimensions = dimensions;
  for (int axis = 0; axis < dimensions; ++axis) grid.size[axis] = static_cast<int>(cells[axis]);
  return grid;
}

template <class T>
Spreading<T>::Spreading(Call& call, const Grid& grid, const Window& window, double eps,
                        const Coordinates& points, const Partition& sets)
    : Map<T>(call.gpu(), sets), cells_(grid.count()) {
  const auto sorted = [&](auto& gridder) {
    const Census census = gridder->sort(call, points);
    require(!census.not_finite, call.caller(), ": a point's coordinate is NaN or infinite");
    return census;
  };
  bool needs_double = window.width > kWidest<T>;
  if (!needs_double) {
    gridder_ = gridder_for<T>(call, grid, window, sets);
    // Equal terms round the same way each time, so the error grows with their number.
    constexpr double kErrorPerTerm = 1e-8;
    needs_double = sorted(gridder_).crowd * kErrorPerTerm > eps && std::is_same_v<T, float>;
  }
  if (needs_double) {
    in_double_ = gridder_for<double>(call, grid, window, sets);
    sorted(in_double_);
  }
}

template <class T>
void Spreading<T>::outward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
                           int /*sign*/) const {
  if (!in_double_) return gridder_->spread(call, in, out, range);
  through_double(
      call, in, values_in(range), out, range.count() * cells_,
      [&](auto* strengths, auto* grids) { in_double_->spread(call, strengths, grids, range); });
}

template <class T>
void Spreading<T>::inward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
                          int /*sign*/) const {
  if (gridder_) return gridder_->interpolate(call, in, out, range);
  through_double(
      call, in, range.count() * cells_, out, values_in(range),
      [&](auto* grids, auto* values) { in_double_->interpolate(call, grids, values, range); });
}

template class Spreading<float>;
template class Spreading<double>;

}  // namespace epicycle::nufft
