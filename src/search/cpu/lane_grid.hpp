#pragma once

#include <algorithm>

#include "fft/cpu/lane_fft.hpp"
#include "nufft/cpu/lane_spread.hpp"
#include "runtime/cpu/scratch.hpp"
#include "search/phase.hpp"
#include "search/tile_frame.hpp"

namespace epicycle::EPICYCLE_ISA {

/// A few grids, each of which is a tile for every lane, and the steps of a transform on them.
template <class T>
class LaneGrids {
 public:
  static constexpr int kTaps = nufft::TileKernel<T>::kTaps;
  using Cell = Complex<Vector<T>>;
  using Taps = Footprint<T, kTaps>;

  LaneGrids(const periods::Task& task, int count)
      : design_(nufft::TileDesign<T>::get()),
        tile_(nufft::LaneTile<T>::get(task.scan.log_cells)),
        frame_(task, task.scan.log_cells, kTaps),
        log_cells_(task.scan.log_cells),
        error_(static_cast<T>(design_.error)),
        extra_error_(static_cast<T>(task.scan.extra_error)),
        cells_(count * stride()) {}

  /// Trials in each lane's tile.
  [[nodiscard]] int length() const { return nufft::modes_of_tile(frame_.cells); }
  [[nodiscard]] const auto* modes() const { return tile_.modes.data(); }
  [[nodiscard]] Cell* operator[](int grid) const { return cells_.data() + grid * stride(); }

  /// The bound on the sums at a mode.
  [[nodiscard]] Vector<T> error(T deconvolution) const {
    return splat<Vector<T>>(error_ * deconvolution + extra_error_);
  }

  /// Where a point whose phase grows by `step` a trial falls, at one harmonic.
  EPICYCLE_INLINE void place(Taps& taps, Turns step, int harmonic) const {
    taps.place(design_.kernel, harmonic * (step + periods::TileFrame::shift(log_cells_, kTaps)),
               log_cells_);
  }

  /// The same for up to a vector of points, at a harmonic of theirs.
  template <class Point>
  EPICYCLE_INLINE void place_each(Point* points, int count, int harmonic) const {
    const Turns shift = periods::TileFrame::shift(log_cells_, kTaps);
    Taps::place_each(
        design_.kernel, count, log_cells_,
        [&](int i) { return harmonic * (points[i].step + shift); },
        [&](int i) -> Taps& { return points[i].taps[harmonic - 1]; });
  }

  /// Such a point's phase at the centre of each lane's tile, less that at the first lane's.
  [[nodiscard]] EPICYCLE_INLINE Bits<Vector<T>> lane_phases(Turns step) const {
    return lane_numbers<UnsignedOf<T>>() * leading_bits<T>(step * length());
  }

  void clear(int grid, int harmonic) const {
    std::fill_n((*this)[grid], frame_.filled(harmonic), Cell{});
  }

  void transform(int grid, int harmonic) const {
    const int filled = frame_.filled(harmonic);
    wrap_overhang((*this)[grid], frame_.cells, filled);
    LaneFFT<T, Direction::inverse>::transform(tile_.fft, (*this)[grid],
                                              smaller(filled, frame_.cells));
  }

 private:
  // The padding keeps the grids' matching cells out of one cache set.
  [[nodiscard]] std::ptrdiff_t stride() const { return frame_.cells + kTaps + 5; }

  const nufft::TileDesign<T>& design_;
  const nufft::LaneTile<T>& tile_;
  periods::TileFrame frame_;
  int log_cells_;
  T error_;
  T extra_error_;
  Scratch<Cell> cells_;
};

/// A phasor is a long chain of arithmetic, so this many are started before any is needed.
inline constexpr int kPhasorsAhead = 16;

}  // namespace epicycle::EPICYCLE_ISA
