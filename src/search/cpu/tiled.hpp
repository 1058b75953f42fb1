// The tiled NUFFT engine, with a tile in each lane.
#pragma once

#include <algorithm>

#include "fft/cpu/lane_fft.hpp"
#include "nufft/cpu/lane_spread.hpp"
#include "runtime/cpu/scratch.hpp"
#include "search/cpu/sinks.hpp"
#include "search/tile_frame.hpp"

namespace epicycle::EPICYCLE_ISA {

template <class T>
class TiledEngine {
 public:
  explicit TiledEngine(const Task& task)
      : task_(task),
        design_(nufft::TileDesign<T>::get()),
        tile_(nufft::LaneTile<T>::get(task.scan.log_cells)),
        frame_(task, task.scan.log_cells, kTaps),
        length_(nufft::modes_of_tile(frame_.cells)),
        grids_(3 * grid_stride()),
        rows_(length_),
        offsets_(task.curve.band_count > 1 ? length_ : 0),
        points_(smaller(task.curve.size, kHeldPoints)) {}

  /// Scans from `first` towards `end`, as far as one block goes.
  Block<T> scan(int first, int end) {
    const periods::Curve& curve = task_.curve;
    clear(values(), 1);
    clear(doubled(), 2);
    for (int band = 0; band < curve.band_count; ++band) {
      if (band > 0) hold_offset(band - 1);
      clear(weights(), 1);
      spread(curve.band_begin(band), curve.bands[band].end, first);
      transform(weights(), 1);
    }
    transform(values(), 1);
    transform(doubled(), 2);
    combine();
    return {rows_.data(), length_, first, end};
  }

 private:
  using V = Vector<T>;
  using Cell = Complex<V>;
  using Covariance = periods::Covariance<V>;
  static constexpr int kTaps = nufft::TileKernel<T>::kTaps;

  /// A shorter curve's points are placed once; a longer one's are placed again for each block.
  static constexpr int kHeldPoints = 4096;

  struct Point {
    Bits<V> lane_phases;  ///< From the first lane's centre to each lane's.
    Turns phase;          ///< At the trial `origin_`.
    Turns step;
    T weight;
    T value;
    Footprint<T, kTaps> footprint[2];  ///< At the frequency and at twice it.
  };

  // The padding keeps the three grids' matching cells out of one cache set.
  [[nodiscard]] std::ptrdiff_t grid_stride() const { return frame_.cells + kTaps + 5; }
  [[nodiscard]] Cell* values() const { return grids_.data(); }
  [[nodiscard]] Cell* weights() const { return values() + grid_stride(); }
  [[nodiscard]] Cell* doubled() const { return weights() + grid_stride(); }

  void clear(Cell* grid, int harmonic) const { std::fill_n(grid, frame_.filled(harmonic), Cell{}); }

  void transform(Cell* grid, int harmonic) const {
    const int filled = frame_.filled(harmonic);
    wrap_overhang(grid, frame_.cells, filled);
    LaneFFT<T, Direction::inverse>::transform(tile_.fft, grid, smaller(filled, frame_.cells));
  }

  /// Places `count` points from `begin`, on the tangent to their phase at the trial `origin`.
  void place(int begin, int count, int origin) {
    const periods::Curve& curve = task_.curve;
    const Bits<V> lanes = lane_numbers<UnsignedOf<T>>();
    for (int i = 0; i < count; ++i) {
      const auto ramp = periods::PhaseRamp::from(curve.time[begin + i], task_.axis,
                                                 task_.first + origin, task_.derivative);
      Point& point = points_[i];
      point.lane_phases = lanes * leading_bits<T>(ramp.step * length_);
      point.phase = ramp.start;
      point.step = ramp.step;
      point.weight = static_cast<T>(curve.weight[begin + i]);
      point.value = static_cast<T>(curve.value[begin + i]);
      const Turns position = ramp.step + periods::TileFrame::shift(task_.scan.log_cells, kTaps);
      point.footprint[0].place(design_.kernel, position, task_.scan.log_cells);
      point.footprint[1].place(design_.kernel, 2 * position, task_.scan.log_cells);
    }
    origin_ = origin;
  }

  void spread(int begin, int end, int first) {
    const int middle = first + kLanes<T> * length_ / 2;
    const int centre = first + length_ / 2;
    if (task_.curve.size <= kHeldPoints && task_.derivative == 0) {
      if (origin_ < 0) place(0, task_.curve.size, middle);
      spread_placed(&points_[begin], end - begin, centre - origin_);
      return;
    }
    constexpr int kSlice = 64;
    for (; begin < end; begin += kSlice) {
      const int count = smaller(kSlice, end - begin);
      place(begin, count, middle);
      spread_placed(points_.data(), count, centre - origin_);
    }
  }

  /// The first lane's tile is centred `distance` trials from where the points were placed.
  void spread_placed(const Point* points, int count, std::int64_t distance) const {
    Cell* const value_grid = values();
    Cell* const weight_grid = weights();
    Cell* const doubled_grid = doubled();
    // A phasor is a long chain of arithmetic: several are started before any is needed.
    constexpr int kAhead = 16;
    for (; count > 0; count -= kAhead, points += kAhead) {
      Cell phasors[kAhead];
      const int group = smaller(count, kAhead);
      for (int i = 0; i < group; ++i) {
        const Turns phase = points[i].phase + points[i].step * distance;
        phasors[i] = fixed_point_phasor<V>(points[i].lane_phases + leading_bits<T>(phase));
      }
      for (int i = 0; i < group; ++i) {
        const Point& point = points[i];
        const Cell weighted = scaled(phasors[i], point.weight);
        point.footprint[0].spread(weighted, weight_grid);
        point.footprint[0].spread(scaled(weighted, point.value), value_grid);
        point.footprint[1].spread(weighted * phasors[i], doubled_grid);
      }
    }
  }

  [[nodiscard]] T inverse_weight(int band) const {
    return static_cast<T>(task_.statistic.fit_mean ? 1 / task_.curve.bands[band].weight : 0);
  }

  /// Notes what a band's offset takes from the covariance, so that the next band can have the grid.
  void hold_offset(int band) const {
    const T share = inverse_weight(band);
    for (int i = 0; i < length_; ++i) {
      const auto& mode = tile_.modes[i];
      if (band == 0) offsets_[i] = Covariance{};
      offsets_[i].remove_offset(scaled(weights()[mode.slot], mode.deconvolution), share);
    }
  }

  void combine() const {
    const int bands = task_.curve.band_count;
    const T share = inverse_weight(bands - 1);
    const auto error = static_cast<T>(design_.error);
    const auto extra_error = static_cast<T>(task_.scan.extra_error);
    const Cell* const value_grid = values();
    const Cell* const weight_grid = weights();
    const Cell* const doubled_grid = doubled();
    const auto* const modes = tile_.modes.data();
    Estimate<V>* const rows = rows_.data();
    for (int i = 0, length = length_; i < length; ++i) {
      const auto [slot, index, deconvolution] = modes[i];
      auto covariance = Covariance::from_double_phase(scaled(doubled_grid[slot], deconvolution));
      covariance.remove_offset(scaled(weight_grid[slot], deconvolution), share);
      if (bands > 1) covariance = covariance + offsets_[i];
      rows[index] =
          periods::lomb_scargle_estimate(covariance, scaled(value_grid[slot], deconvolution),
                                         splat<V>(error * deconvolution + extra_error));
    }
  }

  const Task& task_;
  const nufft::TileDesign<T>& design_;
  const nufft::LaneTile<T>& tile_;
  periods::TileFrame frame_;
  int length_;
  Scratch<Cell> grids_;
  Scratch<Estimate<V>> rows_;
  Scratch<Covariance> offsets_;
  Scratch<Point> points_;
  int origin_ = -1;
};

}  // namespace epicycle::EPICYCLE_ISA
