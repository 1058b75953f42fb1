// The tiled NUFFT engine for any harmonic model: one transform for each sum in a trial's table.
#pragma once

#include "search/cpu/lane_grid.hpp"
#include "search/cpu/sinks.hpp"

namespace epicycle::EPICYCLE_ISA {

template <class T>
class TiledHarmonicsEngine {
 public:
  explicit TiledHarmonicsEngine(const Task* task)
      : task_(*task),
        series_(*task),
        grids_(*task, series_.table_size()),
        ramps_(task->curve.size),
        table_(series_.table_size()),
        workspace_(periods::model_cells(task->statistic)),
        rows_(grids_.length()) {}

  template <class Take>
  int scan(int first, int end, const Take& take) {
    const Block<T> block{rows_.data(), grids_.length(), first, end};
    if (origin_ < 0 || task_.derivative != 0) find_ramps(first + kLanes<T> * block.length / 2);
    for (int i = 0; i < series_.count(); ++i) {
      const periods::Series series = series_[i];
      for (int harmonic = 1; harmonic <= series.harmonics; ++harmonic) {
        const int entry = series.first + harmonic - 1;
        grids_.clear(entry, harmonic);
        spread(series, harmonic, first + block.length / 2 - origin_, grids_[entry]);
        grids_.transform(entry, harmonic);
      }
    }
    periods::with_fixed_terms(task_.statistic, [&](auto terms) { solve<terms>(); });
    take(0, block);
    return block.next();
  }

 private:
  using V = Vector<T>;
  using Cell = Complex<V>;

  /// Each point's tangent to its phase at the trial `origin`.
  void find_ramps(int origin) {
    for (int i = 0; i < task_.curve.size; ++i) {
      ramps_[i] = periods::PhaseRamp::from(task_.curve.time[i], task_.axis, task_.first + origin,
                                           task_.derivative);
    }
    origin_ = origin;
  }

  /// The first lane's tile is centred `distance` trials from the ramps' origin.
  void spread(const periods::Series& series, int harmonic, std::int64_t distance,
              Cell* grid) const {
    const double* factors = series.factors(task_.curve);
    for (int begin = series.begin; begin < series.end; begin += kPhasorsAhead) {
      Cell strengths[kPhasorsAhead];
      typename LaneGrids<T>::Taps taps[kPhasorsAhead];
      const int group = smaller(series.end - begin, kPhasorsAhead);
      for (int i = 0; i < group; ++i) {
        const periods::PhaseRamp& ramp = ramps_[begin + i];
        const Turns phase = harmonic * (ramp.start + ramp.step * distance);
        const double magnitude =
            task_.curve.weight[begin + i] * (factors == nullptr ? 1 : factors[begin + i]);
        strengths[i] = scaled(fixed_point_phasor<V>(grids_.lane_phases(harmonic * ramp.step) +
                                                    leading_bits<T>(phase)),
                              static_cast<T>(magnitude));
        grids_.place(taps[i], ramp.step, harmonic);
      }
      for (int i = 0; i < group; ++i) taps[i].spread(strengths[i], grid);
    }
  }

  template <int Terms>
  [[gnu::flatten]] void solve() const {
    const int size = series_.table_size();
    Cell* const table = table_.data();
    for (int i = 0; i < grids_.length(); ++i) {
      const auto mode = grids_.modes()[i];
      for (int entry = 0; entry < size; ++entry) {
        table[entry] = scaled(grids_[entry][mode.slot], mode.deconvolution);
      }
      const auto [score, error] = periods::harmonic_estimate<Terms>(
          task_, table, workspace_.data(), grids_.error(mode.deconvolution));
      rows_[mode.index] = {score, error};
    }
  }

  const Task& task_;
  periods::SeriesPlan series_;
  LaneGrids<T> grids_;  ///< One for each entry of the table.
  Scratch<periods::PhaseRamp> ramps_;
  Scratch<Cell> table_;
  Scratch<V> workspace_;
  Scratch<Estimate<V>> rows_;
  int origin_ = -1;
};

}  // namespace epicycle::EPICYCLE_ISA
