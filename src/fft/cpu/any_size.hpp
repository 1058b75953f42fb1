// The lane FFT for lines of any length.
#pragma once

#include "fft/cpu/axis_pass.hpp"
#include "runtime/turns.hpp"

namespace epicycle::EPICYCLE_ISA {

/// A length that the lane FFT cannot take becomes a convolution with a chirp (Bluestein 1970),
/// since jk = (j² + k² - (k - j)²) / 2.
template <class T>
class AnySize {
 public:
  explicit AnySize(int size)
      : plan_(static_cast<int>(
            fft::smooth_size(fft::smooth_size(size, 4) == size ? size : 2 * size - 1, 4))),
        route_(Route<T>::whole(size)) {
    const int padded = plan_.size();
    if (padded == size) return;
    const Scratch<Cell> cells(padded);
    std::fill_n(cells.data(), padded, Cell{});
    for (std::int64_t k = 0; k < size; ++k) {
      const auto chirp = phasor(wrapped(static_cast<double>(k * k % (2 * size)) / (2 * size)));
      chirp_.push_back({static_cast<T>(chirp.re), static_cast<T>(chirp.im)});
      cells[k] = cells[(padded - k) % padded] = {splat<Vector<T>>(chirp.re / padded),
                                                 splat<Vector<T>>(-chirp.im / padded)};
    }
    FFT::transform(plan_, cells.data());
    for (int k = 0; k < padded; ++k) response_.push_back({cells[k].re[0], cells[k].im[0]});
  }

  [[nodiscard]] AxisPass<T> pass(int sign, std::int64_t lines, std::int64_t sheets) const {
    AxisPass<T> pass{plan_, route_, route_, sign, lines, sheets};
    if (chirp_.empty()) return pass;
    pass.before = [this](Cell* cells, std::int64_t /*line*/) {
      for (int k = 0; k < route_.size(); ++k) assign(cells[k], cells[k] * chirp_[k]);
    };
    pass.after = [this](Cell* cells, std::int64_t /*line*/) { finish(cells); };
    return pass;
  }

 private:
  using Cell = Complex<Vector<T>>;
  using FFT = LaneFFT<T, Direction::inverse>;

  /// Transforms back, by conjugating, and leaves the results where a pass looks for them.
  void finish(Cell* cells) const {
    const int* slots = plan_.slots();
    const Scratch<Cell> product(plan_.size());
    for (int k = 0; k < plan_.size(); ++k)
      assign(product[k], conjugate(cells[slots[k]] * response_[slots[k]]));
    FFT::transform(plan_, product.data());
    for (int k = 0; k < route_.size(); ++k)
      assign(cells[slots[k]], conjugate(product[slots[k]]) * chirp_[k]);
  }

  fft::LanePlan<T> plan_;
  Route<T> route_;
  std::vector<Complex<T>> chirp_;
  std::vector<Complex<T>> response_;  ///< By slot.
};

}  // namespace epicycle::EPICYCLE_ISA
