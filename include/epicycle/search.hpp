// Period searches over a batch of curves.
//
// A wrong argument throws std::invalid_argument, and a missing or failing GPU throws DeviceError.
// A curve's result does not depend on the rest of the batch or on the number of threads.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "epicycle/curves.hpp"
#include "epicycle/device.hpp"
#include "epicycle/grid.hpp"
#include "epicycle/methods.hpp"

namespace epicycle {

inline constexpr int kMostPeaks = 100;

/// How a spectrum is scanned. The choice changes the speed, and not what is promised of the result.
enum class Engine : std::uint8_t {
  automatic,
  direct,   ///< Sums over the points at each trial, in float64.
  nufft,    ///< The tiled NUFFT, for Lomb-Scargle on a regular grid.
  winding,  ///< Tensor cores, for searching short curves with one sinusoid.
  fold,     ///< Packed histograms, for the binned statistics.
};

/// What a peak's significance is measured from, and in.
enum class Significance : std::uint8_t {
  mean,    ///< The spectrum's mean and standard deviation, gathered during the scan.
  median,  ///< Its median and median absolute deviation. Costs a second scan.
};

struct Options {
  int peaks = 5;
  std::vector<Mask> masks;
  /// Values of dP/dt to try at every frequency; none means 0. The phase is f·t - Ṗ·(f·t)²/2, with t
  /// counted from the curve's first point.
  std::vector<double> period_derivatives;
  /// Keep, in each band, only points at least this long after the last one kept.
  double thin = 0;
  bool use_errors = true;  ///< If false, all usable points weigh the same.
  int min_points = 0;      ///< Curves left with fewer are not searched.
  /// If false, the best trials are reported as they are: not refined, and often neighbours.
  bool refine = true;
  Significance significance = Significance::mean;
  Engine engine = Engine::automatic;
  Execution execution;
};

/// How a period of Auto's stands to its first.
enum class Relation : std::uint8_t {
  none,  ///< There is no such period.
  best,
  half,
  twice,
  multiple,  ///< Another ratio of small numbers.
  daily_alias,
  yearly_alias,
  other,
  further,  ///< Not a rival, but another signal.
};

const char* name_of(Relation relation);

/// One method's peaks. A score is the float64 statistic at the reported frequency, no trial of the
/// grid beats the first peak, and peaks lie at least 1/T apart.
struct Peaks {
  std::int64_t curves = 0;
  int peaks = 0;

  // curves × peaks, best first. NaN where a curve has no more peaks.
  std::vector<double> frequency;
  std::vector<double> score;
  std::vector<double> period_derivative;
  std::vector<double> significance;  ///< See Significance.

  // The same, for the harmonic methods; NaN for the binned ones. The fitted signal's first harmonic
  // is amplitude · sin(2π · frequency · (t - epoch) + phase).
  std::vector<double> amplitude;
  std::vector<double> phase;
  std::vector<double> period_error;  ///< One standard deviation, from the scatter about the fit.
  std::vector<double> false_alarm;   ///< Baluev's bound, where defined: see false_alarm.hpp.

  // The same, but empty unless the method is BLS.
  std::vector<double> depth;  ///< Positive, in the unit of the values.
  std::vector<double> depth_error;
  std::vector<double> duration;
  std::vector<double> transit_time;  ///< The first middle of a transit from `epoch` on.
  std::vector<double> snr;

  // The same, but empty unless the method is Auto.
  std::vector<double> confidence;  ///< The chance that this is the period.
  std::vector<Relation> relation;
  std::vector<std::uint8_t> significant;  ///< 0 if noise could well have made it.

  // One per curve.
  std::vector<double> epoch;  ///< The time of its first point.
  std::vector<Status> status;
  std::vector<std::int64_t> points;  ///< How many were used.

  [[nodiscard]] double period(std::int64_t curve, int rank = 0) const {
    return 1 / frequency[curve * peaks + rank];
  }
};

/// The best peaks of each curve. Memory does not grow with the grid.
Peaks search(const Curves& curves, const Method& method, const Frequencies& frequencies = {},
             const Options& options = {});

/// One result per method, in order.
std::vector<Peaks> search(const Curves& curves, std::span<const Method> methods,
                          const Frequencies& frequencies = {}, const Options& options = {});

/// Frequencies at which no transit in any of the curves is stepped over. They are closer together
/// at long periods. A search with an AutoGrid makes its own, but a periodogram must be given these.
std::vector<double> transit_frequencies(const Curves& curves, const BLS& method,
                                        const AutoGrid& rule = {});

/// A periodogram's values are laid out like a C array of this shape.
struct PeriodogramShape {
  std::int64_t curves = 0;
  std::int64_t derivatives = 0;
  std::int64_t trials = 0;

  [[nodiscard]] std::int64_t size() const { return curves * derivatives * trials; }
};

/// Throws if that many values of `value_bytes` each cannot fit in the memory of the host or a GPU.
PeriodogramShape periodogram_shape(const Curves& curves, const Frequencies& frequencies,
                                   const Options& options = {}, int value_bytes = sizeof(double),
                                   int gpu = kHost);

/// The statistic at every trial; an AutoGrid means automatic_grid(). Masked trials and the rows of
/// bad curves are NaN.
std::vector<double> periodogram(const Curves& curves, const Method& method,
                                const Frequencies& frequencies = {}, const Options& options = {});

/// The caller's memory for a periodogram: float64 to 1e-9, or float32 to about 1e-4.
struct Output {
  std::variant<std::span<double>, std::span<float>> values;
  int gpu = kHost;  ///< As Curves::gpu.
};

void periodogram(const Curves& curves, const Method& method, const Frequencies& frequencies,
                 const Options& options, const Output& out);

/// Methods, frequencies and options that are checked, analysed and uploaded once for many batches.
/// It keeps its own copy of them, and several threads may use it at once.
class Plan {
 public:
  Plan(std::span<const Method> methods, const Frequencies& frequencies,
       const Options& options = {});

  /// `progress`, if set, stands in for that of the options.
  [[nodiscard]] std::vector<Peaks> search(const Curves& curves,
                                          const Progress& progress = {}) const;

  /// For a plan with one method.
  void periodogram(const Curves& curves, const Output& out, const Progress& progress = {}) const;

  struct State;

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace epicycle
