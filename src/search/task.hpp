// The unit of work that the driver hands to a back end: one statistic, on one prepared curve, over
// one run of trials. Everything here is plain data that can be copied to a device.
#pragma once

#include <cstdint>

#include "epicycle/search.hpp"
#include "search/axis.hpp"

namespace epicycle::periods {

/// The points of a curve from the previous band's end to this one's.
struct Band {
  int end;
  double weight;  ///< Its share of the curve's.
};

/// Usable points, sorted by band and time. The arrays may be read kPadding elements past the end.
struct Curve {
  static constexpr int kPadding = 8;

  const double* time;    ///< From the first point.
  const double* weight;  ///< Sums to 1.
  const double* value;   ///< As the statistic's Treatment leaves it.
  const Band* bands;
  int size;
  int band_count;
  double baseline;
  double time_variance;     ///< Weighted.
  double effective_points;  ///< 1 / Σ weight²
  double chi2;              ///< Σ (value / error)² before `value` and `weight` were rescaled.

  [[nodiscard]] EPICYCLE_INLINE int band_begin(int band) const {
    return band == 0 ? 0 : bands[band - 1].end;
  }
};

/// What is done to the values before a statistic sees them.
enum class Treatment : std::uint8_t {
  centred,  ///< Each band loses its weighted mean; then Σ weight · value² = 1.
  raw,      ///< Only scaled, to Σ weight · value² = 1.
};
inline constexpr int kTreatments = 2;

/// A Method, flattened. Inside the search every score is at least 0, and larger is better.
struct Statistic {
  Treatment treatment;
  bool fit_mean;
  Normalization normalization;
};

enum class Precision : std::uint8_t { float32, float64 };

/// How an engine covers a task's trials.
struct Scan {
  Engine engine;
  Precision precision;
  int log_cells;       ///< Of a NUFFT tile.
  int part_trials;     ///< A thread or block takes this many at a time.
  double extra_error;  ///< In the sums, beyond the engine's own.
  double seconds;      ///< The cost model's estimate.
};

/// Which local maxima a search confirms (peaks/shortlist.hpp).
struct Screening {
  int peaks;            ///< 0 for a periodogram.
  float keep;           ///< The share of its height that a peak has at least, at its best trial.
  std::uint32_t room;   ///< Candidates that the shortlist can hold.
  std::uint32_t worth;  ///< Candidates beyond which a float64 scan is cheaper than confirming.
  bool settled;         ///< An earlier scan has fixed the next two.
  float floor;
  float best;
};

struct Task {
  Curve curve;
  Statistic statistic;
  Axis axis;
  double derivative;
  std::int64_t first;  ///< The first trial.
  int count;
  Scan scan;
  Screening screening;
  double work;         ///< Its part in the call's progress.
  std::int64_t index;  ///< The driver's own: which result it belongs to, or where its output goes.

  [[nodiscard]] EPICYCLE_INLINE int parts() const {
    return static_cast<int>(ceil_div(count, scan.part_trials));
  }

  /// Where a part ends, counted from `first`.
  [[nodiscard]] EPICYCLE_INLINE int part_end(int part) const {
    return smaller(count, (part + 1) * scan.part_trials);
  }
};

/// A float64 score.
struct Exact {
  double score;
  bool fragile;  ///< The fit is so nearly singular that the score hangs on rounding.
};

/// A score from a scan. The true one lies within `error` of it, which may be infinite.
template <class V>
struct Estimate {
  V score;
  V error;

  [[nodiscard]] EPICYCLE_INLINE V upper() const { return score + error; }
  [[nodiscard]] EPICYCLE_INLINE V lower() const { return score - error; }

  /// For a masked trial, or one past the end.
  EPICYCLE_INLINE static Estimate absent() { return {splat<V>(-1), V{}}; }
};

}  // namespace epicycle::periods
