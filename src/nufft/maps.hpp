// The linear maps that plans are made of. Each is written once, over a device's stages.
#pragma once

#include "nufft/design.hpp"
#include "nufft/stages.hpp"

namespace epicycle::nufft {

/// `outward` is from the points to the other side, and `inward` its conjugate transpose.
template <class T>
class Plan<T>::Map {
 public:
  Map(int on_gpu, Partition of_points) : gpu(on_gpu), partition(std::move(of_points)) {}
  virtual ~Map() = default;

  /// Pointers are to the start of the range's values.
  virtual void outward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
                       int sign) const = 0;
  virtual void inward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
                      int sign) const = 0;

  /// Where a transform's values start on the other side.
  [[nodiscard]] virtual std::int64_t first_result(std::int64_t transform) const = 0;

  /// The cells that one transform needs for the time being.
  [[nodiscard]] virtual std::int64_t working_cells() const = 0;

  int gpu;
  Partition partition;
};

template <class T>
using Map = typename Plan<T>::Map;

/// To a grid.
template <class T>
class Spreading final : public Plan<T>::Map {
 public:
  Spreading(Call& call, const Grid& grid, const Window& window, double eps,
            const Coordinates& points, const Partition& sets);

  void outward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
               int sign) const override;
  void inward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
              int sign) const override;
  [[nodiscard]] std::int64_t first_result(std::int64_t transform) const override {
    return transform * cells_;
  }
  [[nodiscard]] std::int64_t working_cells() const override { return cells_; }

 private:
  [[nodiscard]] std::int64_t values_in(Range range) const {
    return this->partition.first_value(range.end) - this->partition.first_value(range.begin);
  }

  std::int64_t cells_;
  std::unique_ptr<Gridder<T>> gridder_;
  /// Stands in where float will not do: to spread crowded points, and for the widest windows.
  std::unique_ptr<Gridder<double>> in_double_;
};

/// To modes: type 1, and inward type 2.
template <class T>
class Fourier final : public Plan<T>::Map {
 public:
  Fourier(Call& call, const Extents& modes, Order order, double eps, const Coordinates& points,
          const Partition& sets);

  void outward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
               int sign) const override;
  void inward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
              int sign) const override;
  [[nodiscard]] std::int64_t first_result(std::int64_t transform) const override {
    return transform * mode_count_;
  }
  [[nodiscard]] std::int64_t working_cells() const override { return spreading_->working_cells(); }

 private:
  std::int64_t mode_count_;
  Memory<T> factors_[kMostDimensions];
  std::unique_ptr<Spreading<T>> spreading_;
  std::unique_ptr<Spectrum<T>> spectrum_;
};

/// To targets: type 3. Both sets are centred, the points are spread onto a grid that just holds
/// them, and that grid is the modes of a type 2 at the targets (Lee and Greengard 2005).
template <class T>
class Scattered final : public Plan<T>::Map {
 public:
  Scattered(Call& call, double eps, const Coordinates& points, const Partition& point_sets,
            const Coordinates& targets, const Partition& target_sets);

  void outward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
               int sign) const override;
  void inward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
              int sign) const override;
  [[nodiscard]] std::int64_t first_result(std::int64_t transform) const override {
    return inner_->partition.first_value(transform);
  }
  [[nodiscard]] std::int64_t working_cells() const override { return inner_->working_cells(); }

 private:
  Memory<Complex<T>> point_factors_;  ///< Null if the targets are centred already.
  Memory<Complex<T>> target_factors_;
  std::unique_ptr<Spreading<T>> spreading_;
  std::unique_ptr<Fourier<T>> inner_;
};

/// Throws if it is too large to index or to hold, before anything is allocated for it.
Grid checked_grid(const Call& call, int dimensions, const double* cells, std::size_t cell_bytes);

}  // namespace epicycle::nufft
