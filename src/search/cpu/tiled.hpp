// The tiled NUFFT engine for one sinusoid, with a tile in each lane.
#pragma once

#include "search/cpu/lane_grid.hpp"
#include "search/cpu/sinks.hpp"

namespace epicycle::EPICYCLE_ISA {

/// The tasks that share it have the same times and weights, and differ only in their values.
template <class T>
class TiledEngine {
 public:
  explicit TiledEngine(const Task* tasks)
      : tasks_(tasks),
        curve_(tasks->curve),
        grids_(*tasks, 3),
        rows_(grids_.length()),
        offsets_(curve_.band_count > 1 ? grids_.length() : 0),
        points_(smaller(curve_.size, kHeldPoints)) {}

  template <class Take>
  int scan(int first, int end, const Take& take) {
    const Block<T> block{rows_.data(), grids_.length(), first, end};
    grids_.clear(kValues, 1);
    grids_.clear(kDoubled, 2);
    for (int band = 0; band < curve_.band_count; ++band) {
      if (band > 0) hold_offset(band - 1);
      grids_.clear(kWeights, 1);
      spread<true>(curve_.band_begin(band), curve_.bands[band].end, first, curve_.value);
      grids_.transform(kWeights, 1);
    }
    grids_.transform(kDoubled, 2);
    for (int member = 0; member < tasks_->scan.members; ++member) {
      if (member > 0) {
        grids_.clear(kValues, 1);
        spread<false>(0, curve_.size, first, tasks_[member].curve.value);
      }
      grids_.transform(kValues, 1);
      combine();
      take(member, block);
    }
    return block.next();
  }

 private:
  using V = Vector<T>;
  using Cell = Complex<V>;
  using Covariance = periods::Covariance<V>;
  enum Grid : std::uint8_t { kValues, kWeights, kDoubled };

  /// A shorter curve's points are placed once; a longer one's are placed again for each block.
  static constexpr int kHeldPoints = 4096;

  struct Point {
    Bits<V> lane_phases;
    Turns phase;  ///< At the trial `origin_`.
    Turns step;
    T weight;
    typename LaneGrids<T>::Taps taps[2];  ///< At the frequency and at twice it.
  };

  /// Places `count` points from `begin`, on the tangent to their phase at the trial `origin`.
  void place(int begin, int count, int origin) {
    for (int i = 0; i < count; ++i) {
      const auto ramp = periods::PhaseRamp::from(curve_.time[begin + i], tasks_->axis,
                                                 tasks_->first + origin, tasks_->derivative);
      Point& point = points_[i];
      point.lane_phases = grids_.lane_phases(ramp.step);
      point.phase = ramp.start;
      point.step = ramp.step;
      point.weight = static_cast<T>(curve_.weight[begin + i]);
    }
    for (int i = 0; i < count; i += kLanes<T>) {
      for (const int harmonic : {1, 2})
        grids_.place_each(&points_[i], smaller(kLanes<T>, count - i), harmonic);
    }
    origin_ = origin;
  }

  template <bool WithWeights>
  void spread(int begin, int end, int first, const double* values) {
    const int middle = first + kLanes<T> * grids_.length() / 2;
    const int centre = first + grids_.length() / 2;
    if (curve_.size <= kHeldPoints && tasks_->derivative == 0) {
      if (origin_ < 0) place(0, curve_.size, middle);
      spread_placed<WithWeights>(&points_[begin], values + begin, end - begin, centre - origin_);
      return;
    }
    constexpr int kSlice = 64;
    for (; begin < end; begin += kSlice) {
      const int count = smaller(kSlice, end - begin);
      place(begin, count, middle);
      spread_placed<WithWeights>(points_.data(), values + begin, count, centre - origin_);
    }
  }

  /// The first lane's tile is centred `distance` trials from where the points were placed.
  template <bool WithWeights>
  void spread_placed(const Point* points, const double* values, int count,
                     std::int64_t distance) const {
    Cell* const value_grid = grids_[kValues];
    Cell* const weight_grid = grids_[kWeights];
    Cell* const doubled_grid = grids_[kDoubled];
    for (; count > 0; count -= kPhasorsAhead, points += kPhasorsAhead, values += kPhasorsAhead) {
      Cell phasors[kPhasorsAhead];
      const int group = smaller(count, kPhasorsAhead);
      for (int i = 0; i < group; ++i) {
        const Turns phase = points[i].phase + points[i].step * distance;
        phasors[i] = fixed_point_phasor<V>(points[i].lane_phases + leading_bits<T>(phase));
      }
      for (int i = 0; i < group; ++i) {
        const Point& point = points[i];
        const Cell weighted = scaled(phasors[i], point.weight);
        point.taps[0].spread(scaled(weighted, static_cast<T>(values[i])), value_grid);
        if constexpr (WithWeights) {
          point.taps[0].spread(weighted, weight_grid);
          point.taps[1].spread(weighted * phasors[i], doubled_grid);
        }
      }
    }
  }

  [[nodiscard]] T inverse_weight(int band) const {
    return static_cast<T>(tasks_->statistic.fit_mean ? 1 / curve_.bands[band].weight : 0);
  }

  /// Notes what a band's offset takes from the covariance, so that the next band can have the grid.
  void hold_offset(int band) const {
    const T share = inverse_weight(band);
    const Cell* const weight_grid = grids_[kWeights];
    for (int i = 0, length = grids_.length(); i < length; ++i) {
      const auto& mode = grids_.modes()[i];
      if (band == 0) offsets_[i] = Covariance{};
      offsets_[i].remove_offset(scaled(weight_grid[mode.slot], mode.deconvolution), share);
    }
  }

  void combine() const {
    const int bands = curve_.band_count;
    const T share = inverse_weight(bands - 1);
    const Cell* const value_grid = grids_[kValues];
    const Cell* const weight_grid = grids_[kWeights];
    const Cell* const doubled_grid = grids_[kDoubled];
    const auto* const modes = grids_.modes();
    Estimate<V>* const rows = rows_.data();
    for (int i = 0, length = grids_.length(); i < length; ++i) {
      const auto [slot, index, deconvolution] = modes[i];
      auto covariance = Covariance::from_double_phase(scaled(doubled_grid[slot], deconvolution));
      covariance.remove_offset(scaled(weight_grid[slot], deconvolution), share);
      if (bands > 1) covariance = covariance + offsets_[i];
      rows[index] = periods::lomb_scargle_estimate(
          covariance, scaled(value_grid[slot], deconvolution), grids_.error(deconvolution));
    }
  }

  const Task* tasks_;
  const periods::Curve& curve_;
  LaneGrids<T> grids_;
  Scratch<Estimate<V>> rows_;
  Scratch<Covariance> offsets_;
  Scratch<Point> points_;
  int origin_ = -1;
};

}  // namespace epicycle::EPICYCLE_ISA
