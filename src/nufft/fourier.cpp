#include <algorithm>

#include "nufft/maps.hpp"
#include "nufft/pointwise.hpp"
#include "runtime/each.hpp"

namespace epicycle::nufft {

template <class T>
Fourier<T>::Fourier(Call& call, const Extents& modes, Order order, double eps,
                    const Coordinates& points, const Partition& sets)
    : Map<T>(call.gpu(), sets), mode_count_(modes.count()) {
  Demand demand{.dimensions = modes.dimensions,
                .points = static_cast<double>(sets.points) /
                          static_cast<double>(std::max<std::int64_t>(sets.sets(), 1)),
                .eps = eps,
                .single = std::is_same_v<T, float>,
                .on_gpu = call.on_gpu()};
  std::ranges::copy(modes.size, demand.modes);
  const Design design = design_for(demand);
  const Grid grid = checked_grid(call, modes.dimensions, design.cells, sizeof(Complex<T>));
  const KaiserBessel window = design.window();

  Modes<T> kept{modes, order, {}};
  for (int axis = 0; axis < modes.dimensions; ++axis) {
    const int count = modes.size[axis] / 2 + 1;
    factors_[axis] = call.allocate<T>(count);
    kept.factors[axis] = factors_[axis].get();
    each(call, count, Deconvolution<T>{window, 1.0 / grid.size[axis], factors_[axis].get()});
  }
  spreading_ =
      std::make_unique<Spreading<T>>(call, grid, Window{design.width, window}, eps, points, sets);
  if constexpr (kWithCuda) {
    if (call.on_gpu()) spectrum_ = gpu_spectrum(grid, kept);
  }
  if (!call.on_gpu()) spectrum_ = EPICYCLE_FOR_HOST_ISA(exported_spectrum(grid, kept));
}

template <class T>
void Fourier<T>::outward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
                         int sign) const {
  const auto grids = call.allocate<Complex<T>>(range.count() * working_cells());
  spreading_->outward(call, in, grids.get(), range, sign);
  spectrum_->to_modes(call, grids.get(), out, range.count(), sign);
}

template <class T>
void Fourier<T>::inward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
                        int sign) const {
  const auto grids = call.allocate<Complex<T>>(range.count() * working_cells());
  spectrum_->to_grids(call, in, grids.get(), range.count(), -sign);
  spreading_->inward(call, grids.get(), out, range, sign);
}

template class Fourier<float>;
template class Fourier<double>;

}  // namespace epicycle::nufft
