// cuFFT on the whole grid, and one pass to or from the modes.
#include "fft/grid_fft.hpp"
#include "nufft/pointwise.hpp"
#include "nufft/stages.hpp"
#include "runtime/cuda/each.cuh"

namespace epicycle {
namespace nufft {
namespace {

/// Splits an index into a batch of arrays into its array, which it returns, and its place there.
__device__ __forceinline__ std::int64_t unravel(std::int64_t i, const Extents& shape,
                                                int (&place)[kMostDimensions]) {
  const std::int64_t array = i < shape.count() ? 0 : i / shape.count();
  auto rest = static_cast<unsigned>(i - array * shape.count());
#pragma unroll
  for (int axis = kMostDimensions - 1; axis > 0; --axis) {
    place[axis] = axis < shape.dimensions ? static_cast<int>(rest % shape.size[axis]) : 0;
    if (axis < shape.dimensions) rest /= shape.size[axis];
  }
  place[0] = static_cast<int>(rest);
  return array;
}

template <class T, bool FromGrid>
struct MoveModes {
  Grid grid;
  Modes<T> kept;
  const Complex<T>* from;
  Complex<T>* to;

  __device__ void operator()(std::int64_t i) const {
    int index[kMostDimensions];
    std::int64_t cell = unravel(i, kept, index);
    T factor = 1;
#pragma unroll
    for (int axis = 0; axis < kMostDimensions; ++axis) {
      if (axis >= kept.dimensions) break;
      const int frequency = kept.frequency(index[axis], axis);
      cell = cell * grid.size[axis] + (frequency < 0 ? frequency + grid.size[axis] : frequency);
      factor *= kept.factor(frequency, axis);
    }
    to[FromGrid ? i : cell] = scaled(from[FromGrid ? cell : i], factor);
  }
};

template <class T>
class GpuSpectrum final : public Spectrum<T> {
 public:
  GpuSpectrum(const Grid& grid, const Modes<T>& modes) : grid_(grid), modes_(modes) {}

  void to_modes(Call& call, Complex<T>* grids, Complex<T>* modes, std::int64_t count,
                int sign) const override {
    transform(call, grids, count, sign);
    each_on_gpu(call, count * modes_.count(), MoveModes<T, true>{grid_, modes_, grids, modes});
  }

  void to_grids(Call& call, const Complex<T>* modes, Complex<T>* grids, std::int64_t count,
                int sign) const override {
    call.zero(grids, count * grid_.count());
    each_on_gpu(call, count * modes_.count(), MoveModes<T, false>{grid_, modes_, modes, grids});
    transform(call, grids, count, sign);
  }

 private:
  void transform(Call& call, Complex<T>* grids, std::int64_t count, int sign) const {
    fft::transform_grids_on_gpu(call, grids, std::span(grid_.size, grid_.dimensions), count,
                                static_cast<Direction>(sign));
  }

  Grid grid_;
  Modes<T> modes_;
};

}  // namespace

template <class T>
std::unique_ptr<Spectrum<T>> gpu_spectrum(const Grid& grid, const Modes<T>& modes) {
  return std::make_unique<GpuSpectrum<T>>(grid, modes);
}

template std::unique_ptr<Spectrum<float>> gpu_spectrum(const Grid&, const Modes<float>&);
template std::unique_ptr<Spectrum<double>> gpu_spectrum(const Grid&, const Modes<double>&);

}  // namespace nufft

template void each_on_gpu(Call&, std::int64_t, const nufft::Convert<Complex<float>, double>&);
template void each_on_gpu(Call&, std::int64_t, const nufft::Convert<Complex<double>, float>&);
template void each_on_gpu(Call&, std::int64_t, const nufft::Convert<float, float>&);
template void each_on_gpu(Call&, std::int64_t, const nufft::Convert<double, double>&);
template void each_on_gpu(Call&, std::int64_t, const nufft::Deconvolution<float>&);
template void each_on_gpu(Call&, std::int64_t, const nufft::Deconvolution<double>&);
template void each_on_gpu(Call&, std::int64_t, const nufft::Modulate<float>&);
template void each_on_gpu(Call&, std::int64_t, const nufft::Modulate<double>&);
template void each_on_gpu(Call&, std::int64_t, const nufft::Rescale<float>&);
template void each_on_gpu(Call&, std::int64_t, const nufft::Rescale<double>&);

}  // namespace epicycle
