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
  bool repeats;     ///< Whether two of its points share a time.
  double weight;    ///< Its share of the curve's.
  double variance;  ///< Its share of Σ weight · value².
};

/// What a point adds to its phase bin.
enum Tally : std::uint8_t { kCounts, kValues, kWeights, kProducts, kTallies };

/// What a curve has besides, when it is prepared for folding. Its points are then in order of
/// level.
struct Folding {
  /// Each level starts at a multiple of this, after blank points that add nothing, so that a GPU
  /// can load points in whole batches.
  static constexpr int kBatch = 4;

  int stride;  ///< The length of `time`, and of each tally.
  /// [Tally][point]: 1; the value, with Σ = 0 and Σ² = 1; the weight, with Σ = 1; and the weight
  /// times the value, with Σ = 0 and Σ product² / weight = 1.
  const double* addends;
  /// The same in fixed point. If `count_bits` < 32, the counts' words carry the values above them.
  const std::uint32_t* words;
  const int* level_ends;
  /// For the matched filter, [2 · bins][shape]: two turns, with zero mean and unit length in one.
  const double* templates;
  int count_bits;
  float unit[kTallies];  ///< What 1 in a word stands for.
  float
      rounding[kTallies];  ///< The norm of the words' errors; for weights, the worst relative one.
  float least_weight;
  double level_entropy;
};

/// What a Treatment took out of a curve, in the caller's units.
struct Removed {
  double mean;
  double slope;
  double scale;       ///< What 1 in Curve::value stands for.
  double time_scale;  ///< What 1 in Curve::trend stands for.
};

/// Usable points, sorted by band and time. The arrays may be read kPadding elements past the end.
struct Curve {
  static constexpr int kPadding = 8;

  const double* time;    ///< From the first point.
  const double* weight;  ///< Sums to 1.
  const double* value;   ///< As the statistic's Treatment leaves it.
  const double* trend;   ///< If `value` is detrended: the times, centred and scaled like values.
  const Band* bands;
  int size;
  int band_count;
  double baseline;
  double mean_time;         ///< Weighted.
  double time_variance;     ///< Weighted.
  double effective_points;  ///< 1 / Σ weight²
  double chi2;              ///< Σ (value / error)² before `value` and `weight` were rescaled.
  std::uint64_t digest;     ///< Sampling::digest
  Removed removed;
  Folding folding;

  [[nodiscard]] EPICYCLE_INLINE int band_begin(int band) const {
    return band == 0 ? 0 : bands[band - 1].end;
  }

  /// Replaces every pointer p that is set with move(p).
  template <class Move>
  void relocate(Move move) {
    const auto each = [&](auto&... pointers) {
      ((pointers = pointers == nullptr ? nullptr : move(pointers)), ...);
    };
    each(time, weight, value, trend, bands, folding.addends, folding.words, folding.level_ends,
         folding.templates);
  }
};

/// What is done to a curve before a statistic sees it.
struct Treatment {
  enum class Kind : std::uint8_t {
    centred,    ///< Each band loses its weighted mean; then Σ weight · value² = 1.
    raw,        ///< Only scaled, to Σ weight · value² = 1.
    ones,       ///< Every value is 1.
    detrended,  ///< As centred, less also one straight line through all bands.
    folded,     ///< See Folding.
  };

  Kind kind;
  int levels;
  int level_overlap;
  int template_bins;

  bool operator==(const Treatment&) const = default;
};

/// A Method, flattened. Inside the search every score is at least 0, and larger is better.
struct Statistic {
  enum class Kind : std::uint8_t {
    lomb_scargle,
    independent_bands,
    flexible_bands,
    multi_harmonic,
    aov,
    pdm,
    fpw,
    entropy,
    matched_filter,
    viterbi,
    box
  };

  Kind kind;
  Treatment treatment;
  bool fit_mean;
  Normalization normalization;
  int terms;
  int band_terms;
  double reg_base;
  double reg_band;
  bool regularize_by_trace;

  int bins;
  int overlap;
  int bandwidth;
  int margin;
  int narrowest;  ///< Of a box, in bins.
  int widest;

  [[nodiscard]] EPICYCLE_INLINE bool folds() const { return bins > 0; }

  [[nodiscard]] EPICYCLE_INLINE bool has_levels() const {
    return kind == Kind::entropy || kind == Kind::viterbi;
  }

  /// Whether reading a fold changes it, so that no other statistic can share it.
  [[nodiscard]] EPICYCLE_INLINE bool uses_up_fold() const { return kind == Kind::box; }

  /// Whether it needs every cell of phase and level at once, not a level at a time.
  [[nodiscard]] EPICYCLE_INLINE bool needs_joint_histogram() const {
    return kind == Kind::viterbi || (kind == Kind::entropy && treatment.level_overlap > 1);
  }
};

enum class Precision : std::uint8_t { float32, float64 };

/// How an engine covers a task's trials.
struct Scan {
  Engine engine;
  Precision precision;
  int log_cells;       ///< Of a NUFFT tile.
  int members;         ///< This task and the next few share one scan. 0 for those that follow.
  int part_trials;     ///< A thread or block takes this many at a time.
  double extra_error;  ///< In the sums, beyond the engine's own.
  double seconds;      ///< The cost model's estimate.
  bool large_tiles;    ///< See Machine::LargeTiles.
};

/// The heights that sort a scan's candidates.
struct Bars {
  float floor;      ///< Under this, a trial is none of the peaks asked for.
  float contender;  ///< Under this, it is not the first.
  float best;       ///< The first peak is at least this high.
};

/// Which local maxima a search confirms (peaks/shortlist.hpp).
struct Screening {
  int peaks;            ///< 0 for a periodogram.
  float keep;           ///< The share of its height that a peak has at least, at its best trial.
  std::uint32_t room;   ///< Candidates that the shortlist can hold.
  std::uint32_t worth;  ///< Contenders beyond which a float64 scan is cheaper than confirming.
  int depth;            ///< If set, no more than about this many peaks contend for first place.
  bool refine;          ///< Options::refine
  bool settled;         ///< An earlier scan has fixed `bars`.
  Bars bars;
};

/// The most tasks that can share a scan.
inline constexpr int kMostMembers = 16;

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

  /// Whether the model is one sinusoid for all bands, which has engines of its own.
  [[nodiscard]] EPICYCLE_INLINE bool one_sinusoid() const {
    return statistic.terms == 1 &&
           (statistic.kind == Statistic::Kind::lomb_scargle ||
            (statistic.kind == Statistic::Kind::independent_bands && curve.band_count == 1));
  }

  /// Reported peaks lie at least this far apart.
  [[nodiscard]] EPICYCLE_INLINE double separation() const {
    return screening.refine ? 1 / curve.baseline : std::numeric_limits<double>::min();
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
