// A grid's FFT, pruned to the kept modes and fused with the deconvolution. Compiled once per
// instruction set.
#include <bit>

#include "fft/cpu/axis_pass.hpp"
#include "nufft/stages.hpp"
#include "runtime/once.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

using namespace nufft;

/// One axis after another, from the last. Each leaves its modes at the start of its cells, so that
/// the next has fewer lines.
template <class T>
class AxisByAxis final : public Spectrum<T> {
 public:
  AxisByAxis(const Grid& grid, const Modes<T>& modes) : grid_(grid), modes_(modes) {
    for (int axis = 0; axis < grid.dimensions; ++axis) {
      Axis& own = axes_.emplace_back(
          Axis{fft::LanePlan<T>(grid.size[axis]), Route<T>::whole(grid.size[axis]), {}});
      for (int index = 0; index < modes.size[axis]; ++index) {
        const int frequency = modes.frequency(index, axis);
        own.kept.index.push_back(wrapped_cell(frequency, grid.size[axis]));
        own.kept.factor.push_back(modes.factor(frequency, axis));
      }
    }
  }

  void to_modes(Call& call, Complex<T>* grids, Complex<T>* modes, std::int64_t count,
                int sign) const override {
    for (int axis = grid_.dimensions - 1; axis >= 0; --axis) {
      const Sheets<T> cells = sheets(grids, grid_, axis);
      pass(axis, axes_[axis].whole, axes_[axis].kept, count, sign)
          .run(call, cells, axis > 0 ? cells : sheets(modes, modes_, 0));
    }
  }

  void to_grids(Call& call, const Complex<T>* modes, Complex<T>* grids, std::int64_t count,
                int sign) const override {
    for (int axis = 0; axis < grid_.dimensions; ++axis) {
      const Sheets<T> cells = sheets(grids, grid_, axis);
      pass(axis, axes_[axis].kept, axes_[axis].whole, count, sign)
          .run(call, axis > 0 ? cells : sheets(modes, modes_, 0), cells);
    }
  }

 private:
  struct Axis {
    fft::LanePlan<T> plan;
    Route<T> whole;
    Route<T> kept;
  };

  [[nodiscard]] AxisPass<T> pass(int axis, const Route<T>& inputs, const Route<T>& outputs,
                                 std::int64_t count, int sign) const {
    const int last = grid_.dimensions - 1;
    const auto& plan = axes_[axis].plan;
    if (axis == last)
      return {plan, inputs, outputs, sign, count * grid_.count() / grid_.size[last]};
    const int across = last == 1 ? 1 : axis == 0 ? modes_.size[1] : grid_.size[0];
    return {plan, inputs, outputs, sign, modes_.size[last], across, count};
  }

  static Sheets<T> sheets(const Complex<T>* first, const Extents& shape, int axis) {
    const int last = shape.dimensions - 1;
    const std::int64_t row = shape.size[last];
    const std::int64_t plane = shape.count() / shape.size[0];
    if (axis == last) return {first, row, true};
    return {first, axis == 0 ? plane : row, false, {axis == 0 ? row : plane, shape.count()}};
  }

  Grid grid_;
  Modes<T> modes_;
  std::vector<Axis> axes_;
};

/// One long line as a matrix, so that it fills the lanes and stays in cache (Bailey 1990): columns,
/// twiddles, rows. Frequency k comes out in row k / height and column k % height of the transpose.
template <class T>
class AsMatrix final : public Spectrum<T> {
 public:
  AsMatrix(const Grid& grid, const Modes<T>& modes)
      : modes_(modes),
        cells_(grid.size[0]),
        height_(std::max(height_for(cells_), 1)),
        width_(cells_ / height_),
        below_(static_cast<int>(ceil_div(modes.size[0] / 2, height_))),
        columns_(height_),
        rows_(width_),
        whole_column_(Route<T>::whole(height_)),
        whole_row_(Route<T>::whole(width_)),
        kept_(
            Route<T>::whole(below_ + static_cast<int>(ceil_div((modes.size[0] + 1) / 2, height_)))),
        across_lanes_(height_ * 2 * kLanes<T>) {
    for (int& index : kept_.index) index = wrapped_cell(index - below_, width_);
    const auto root = [&](std::int64_t k) {
      return phasor(wrapped(static_cast<double>(k) / cells_));
    };
    for (int k = 0; k < kFineRoots; ++k) fine_.push_back(root(k));
    for (std::int64_t k = 0; k < cells_; k += kFineRoots) coarse_.push_back(root(k));
    for (int k = 0; k < height_; ++k) {
      for (int lane = 0; lane < kLanes<T>; ++lane) {
        const Complex<T> own = root_at(k * lane % cells_);
        across_lanes_[2 * k * kLanes<T> + lane] = own.re;
        across_lanes_[(2 * k + 1) * kLanes<T> + lane] = own.im;
      }
    }
  }

  void to_modes(Call& call, Complex<T>* grids, Complex<T>* modes, std::int64_t count,
                int sign) const override {
    const auto band = call.allocate<Complex<T>>(band_size());
    for (; count > 0; --count, grids += cells_, modes += modes_.size[0]) {
      AxisPass<T> down{columns_, whole_column_, whole_column_, sign, width_};
      down.after = [this](Cell* cells, std::int64_t line) {
        twiddle(cells, columns_.slots(), line);
      };
      down.run(call, {grids, width_, false}, {grids, width_, false});
      AxisPass<T>{rows_, whole_row_, kept_, sign, height_}.run(call, {grids, width_, true},
                                                               {band.get(), height_, false});
      for_each_mode(call, [=, band = band.get()](int index, std::int64_t place, T factor) {
        modes[index] = scaled(band[place], factor);
      });
    }
  }

  void to_grids(Call& call, const Complex<T>* modes, Complex<T>* grids, std::int64_t count,
                int sign) const override {
    const auto band = call.allocate<Complex<T>>(band_size());
    std::fill_n(band.get(), height_, Complex<T>{});
    std::fill_n(band.get() + band_size() - height_, height_, Complex<T>{});
    for (; count > 0; --count, grids += cells_, modes += modes_.size[0]) {
      for_each_mode(call, [=, band = band.get()](int index, std::int64_t place, T factor) {
        band[place] = scaled(modes[index], factor);
      });
      AxisPass<T>{rows_, kept_, whole_row_, sign, height_}.run(call, {band.get(), height_, false},
                                                               {grids, width_, true});
      AxisPass<T> down{columns_, whole_column_, whole_column_, sign, width_};
      down.before = [this](Cell* cells, std::int64_t line) {
        twiddle(cells, whole_column_.index.data(), line);
      };
      down.run(call, {grids, width_, false}, {grids, width_, false});
    }
  }

  /// As near square as can be. With 16 columns or more, the two ends of the band share no row.
  static int height_for(int cells) {
    int best = 0;
    for (int height = 4; height * height <= cells && cells / height >= 16; height += 4) {
      if (cells % (4 * height) == 0) best = height;
    }
    return best;
  }

 private:
  using Cell = Complex<Vector<T>>;
  static constexpr int kFineRoots = 256;

  [[nodiscard]] std::int64_t band_size() const { return std::int64_t{kept_.size()} * height_; }

  [[nodiscard]] Complex<T> root_at(std::int64_t k) const {
    const Complex<double> root = coarse_[k / kFineRoots] * fine_[k % kFineRoots];
    return {static_cast<T>(root.re), static_cast<T>(root.im)};
  }

  void twiddle(Cell* cells, const int* slots, std::int64_t line) const {
    for (int k = 0; k < height_; ++k) {
      const T* lanes = &across_lanes_[2 * k * kLanes<T>];
      assign(cells[slots[k]],
             cells[slots[k]] * (Cell{load(lanes), load(lanes + kLanes<T>)} * root_at(k * line)));
    }
  }

  template <class Visit>
  void for_each_mode(Call& call, Visit visit) const {
    constexpr int kPerTask = 1 << 15;
    call.crew().for_each(ceil_div(modes_.size[0], kPerTask), [&](std::int64_t task) {
      const Modes<T> modes = modes_;
      const std::int64_t zero = std::int64_t{below_} * height_;
      const auto end =
          static_cast<int>(std::min<std::int64_t>(modes.size[0], (task + 1) * kPerTask));
      for (auto index = static_cast<int>(task * kPerTask); index < end; ++index) {
        const int frequency = modes.frequency(index, 0);
        visit(index, zero + frequency, modes.factor(frequency, 0));
      }
    });
  }

  Modes<T> modes_;
  int cells_;
  int height_;
  int width_;
  int below_;  ///< Rows of the band that hold negative frequencies.
  fft::LanePlan<T> columns_;
  fft::LanePlan<T> rows_;
  Route<T> whole_column_;
  Route<T> whole_row_;
  Route<T> kept_;
  std::vector<T> across_lanes_;
  std::vector<Complex<double>> fine_;
  std::vector<Complex<double>> coarse_;
};

/// A batch of short lines fills the lanes by itself. Each way is set up when first needed.
template <class T>
class Line final : public Spectrum<T> {
 public:
  Line(const Grid& grid, const Modes<T>& modes) : grid_(grid), modes_(modes) {}

  void to_modes(Call& call, Complex<T>* grids, Complex<T>* modes, std::int64_t count,
                int sign) const override {
    way_for(count).to_modes(call, grids, modes, count, sign);
  }

  void to_grids(Call& call, const Complex<T>* modes, Complex<T>* grids, std::int64_t count,
                int sign) const override {
    way_for(count).to_grids(call, modes, grids, count, sign);
  }

 private:
  const Spectrum<T>& way_for(std::int64_t count) const {
    constexpr int kShortest = 320;
    if (grid_.size[0] < kShortest || 2 * count > kLanes<T>)
      return together_.get([this] { return AxisByAxis<T>(grid_, modes_); });
    return alone_.get([this] { return AsMatrix<T>(grid_, modes_); });
  }

  Grid grid_;
  Modes<T> modes_;
  mutable Once<AxisByAxis<T>> together_;
  mutable Once<AsMatrix<T>> alone_;
};

}  // namespace

template <class T>
std::unique_ptr<Spectrum<T>> exported_spectrum(const Grid& grid, const Modes<T>& modes) {
  if (grid.dimensions == 1) return std::make_unique<Line<T>>(grid, modes);
  return std::make_unique<AxisByAxis<T>>(grid, modes);
}

template std::unique_ptr<Spectrum<float>> exported_spectrum(const Grid&, const Modes<float>&);
template std::unique_ptr<Spectrum<double>> exported_spectrum(const Grid&, const Modes<double>&);

}  // namespace epicycle::EPICYCLE_ISA
