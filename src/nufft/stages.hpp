// The two stages of a NUFFT that each device does in its own way.
#pragma once

#include "nufft/geometry.hpp"
#include "runtime/call.hpp"
#include "runtime/host.hpp"

namespace epicycle::nufft {

/// What sorting found out about the points.
struct Census {
  bool not_finite = false;
  /// Roughly how many share the fullest cell, or 0 if that is at most a few hundred.
  unsigned crowd = 0;
};

/// Between points and grids. Pointers are to the first values and the first grid of the range.
template <class T>
class Gridder {
 public:
  virtual ~Gridder() = default;
  virtual Census sort(Call& call, const Coordinates& points) = 0;
  virtual void spread(Call& call, const Complex<T>* strengths, Complex<T>* grids,
                      Range range) const = 0;
  virtual void interpolate(Call& call, const Complex<T>* grids, Complex<T>* values,
                           Range range) const = 0;
};

/// Between grids and modes: the FFT, and the deconvolution.
template <class T>
class Spectrum {
 public:
  virtual ~Spectrum() = default;
  /// Uses up the grids.
  virtual void to_modes(Call& call, Complex<T>* grids, Complex<T>* modes, std::int64_t count,
                        int sign) const = 0;
  virtual void to_grids(Call& call, const Complex<T>* modes, Complex<T>* grids, std::int64_t count,
                        int sign) const = 0;
};

template <class T>
std::unique_ptr<Gridder<T>> gpu_gridder(const Grid& grid, const Window& window,
                                        const Partition& partition);

template <class T>
std::unique_ptr<Spectrum<T>> gpu_spectrum(const Grid& grid, const Modes<T>& modes);

/// The least and greatest of each coordinate, with an infinity for any that is not finite.
struct Bounds {
  double low[kMostDimensions] = {kInfinity, kInfinity, kInfinity};
  double high[kMostDimensions] = {-kInfinity, -kInfinity, -kInfinity};

  EPICYCLE_INLINE static Bounds of(const Coordinates& points, std::int64_t point) {
    Bounds bounds;
    for (int axis = 0; axis < kMostDimensions; ++axis) {
      const double x = axis < points.dimensions ? points.value(point, axis) : 0;
      bounds.low[axis] = bounds.high[axis] = std::abs(x) < kInfinity ? x : kInfinity;
    }
    return bounds;
  }

  EPICYCLE_INLINE Bounds operator+(Bounds other) const {
    for (int axis = 0; axis < kMostDimensions; ++axis) {
      other.low[axis] = smaller(low[axis], other.low[axis]);
      other.high[axis] = larger(high[axis], other.high[axis]);
    }
    return other;
  }
};

Bounds bounds_on_gpu(Call& call, const Coordinates& points);

}  // namespace epicycle::nufft

EPICYCLE_IN_EVERY_ISA(template <class T> std::unique_ptr<nufft::Gridder<T>> exported_gridder(
                          const nufft::Grid& grid, const nufft::Window& window,
                          const nufft::Partition& partition);
                      template <class T> std::unique_ptr<nufft::Spectrum<T>> exported_spectrum(
                          const nufft::Grid& grid, const nufft::Modes<T>& modes))
