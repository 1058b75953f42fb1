// From one of the caller's curves to what each of a call's statistics scans.
#pragma once

#include "search/prepare/clean.hpp"
#include "search/prepare/folding.hpp"

namespace epicycle::periods {

/// What a call wants done to every curve.
struct Recipe {
  const Treatment* treatments;
  int treatment_count;
  double thin;
  bool use_errors;
  bool find_spacing;

  /// The most that preparing a curve leaves in its Arena.
  [[nodiscard]] EPICYCLE_INLINE std::size_t bytes_for(const RawCurve& raw) const {
    const std::size_t column =
        round_up((raw.size + Curve::kPadding) * sizeof(double), Arena::kAlignment);
    const std::size_t bands =
        round_up((raw.band == nullptr ? 1 : raw.size) * sizeof(Band), Arena::kAlignment);
    std::size_t bytes = 2 * column + bands;
    for (int i = 0; i < treatment_count; ++i) {
      const Treatment& treatment = treatments[i];
      if (treatment.kind == Treatment::Kind::folded) {
        bytes += round_up(folding_bytes(raw.size, treatment), Arena::kAlignment);
      } else {
        bytes += (treatment.kind == Treatment::Kind::detrended ? 2 : 1) * column + bands;
      }
    }
    return bytes;
  }

  /// What it needs besides, and only while it runs.
  [[nodiscard]] EPICYCLE_INLINE static std::size_t scratch_for(int points) {
    return points * sizeof(Point) +
           (1 + kFoldingScratchArrays) * round_up(points * sizeof(double), Arena::kAlignment);
  }
};

class Preparer {
 public:
  EPICYCLE_INLINE Preparer(Arena& arena, std::byte* scratch, Stretches stretches = {})
      : arena_(arena), scratch_(scratch), stretches_(stretches) {}

  /// Writes a Curve for each treatment, unless the baseline is 0: then too few points are left.
  /// A Curve's `chi2` is 0 if its values do not vary.
  EPICYCLE_INLINE Sampling prepare(const RawCurve& raw, const Recipe& recipe, Curve* treated) {
    points_ = scratch_.take<Point>(raw.size);
    Sampling sampling = clean(raw, recipe.thin, recipe.use_errors, points_, stretches_);
    for (int i = 0; i < recipe.treatment_count; ++i) treated[i] = {};
    if (sampling.baseline == 0) return sampling;
    if (recipe.find_spacing) {
      sampling.even_spacing =
          even_spacing(points_, sampling, Arena(scratch_).take<double>(sampling.points));
    }
    const Curve weighed = weigh(sampling);
    for (int i = 0; i < recipe.treatment_count; ++i)
      treated[i] = treat(weighed, recipe.treatments[i]);
    return sampling;
  }

 private:
  struct Extremes {
    double least_error = kInfinity;
    double largest_error = 0;
    double largest_value = std::numeric_limits<double>::min();

    EPICYCLE_INLINE Extremes operator+(const Extremes& later) const {
      return {smaller(least_error, later.least_error), larger(largest_error, later.largest_error),
              larger(largest_value, later.largest_value)};
    }
  };

  /// Of w, w t, w t² and w², and the points whose time comes again.
  struct WeightSums {
    double weight;
    double time;
    double square_time;
    double concentration;
    int repeats;

    EPICYCLE_INLINE WeightSums operator+(const WeightSums& later) const {
      return {weight + later.weight, time + later.time, square_time + later.square_time,
              concentration + later.concentration, repeats + later.repeats};
    }
  };

  /// Where the band that starts at `begin` ends, by bisection.
  [[nodiscard]] EPICYCLE_INLINE int band_end(int begin, int end) const {
    for (int low = begin + 1; low < end;) {
      const int middle = low + (end - low) / 2;
      points_[middle].band == points_[begin].band ? low = middle + 1 : end = middle;
    }
    return end;
  }

  EPICYCLE_INLINE double* take_column(int size) {
    return arena_.take_zeroed<double>(size + Curve::kPadding, size);
  }

  /// All of a Curve but its values.
  EPICYCLE_INLINE Curve weigh(const Sampling& sampling) {
    // Keeps a band whose errors dwarf the rest from having a weight of exactly 0.
    constexpr double kLeastRelativeWeight = 1e-30;
    const int size = sampling.points;
    double* time = take_column(size);
    double* weight = take_column(size);
    Band* bands = arena_.take<Band>(sampling.bands);

    // Weights relative to the largest cannot overflow, whatever the units.
    const Point* points = points_;
    const auto extremes = stretches_.total<Extremes>(0, size, [=](Extremes& yet, int i) {
      yet = yet + Extremes{points[i].error, points[i].error, std::fabs(points[i].value)};
    });
    has_errors_ = extremes.least_error != 1 || extremes.largest_error != 1;
    const double normalisation = 1 / stretches_.total<double>(0, size, [=](double& sum, int i) {
      const double ratio = extremes.least_error / points[i].error;
      time[i] = points[i].time - sampling.first_time;
      sum += weight[i] = larger(ratio * ratio, double{kLeastRelativeWeight});
    });
    // A power of two brings the values near 1 without rounding, so their squares cannot overflow.
    shrink_ = std::ldexp(1.0, -std::ilogb(extremes.largest_value));
    unit_error_ = shrink_ * extremes.least_error * std::sqrt(normalisation);

    Curve curve{};
    curve.time = time;
    curve.weight = weight;
    curve.bands = bands;
    curve.size = size;
    curve.baseline = sampling.baseline;
    curve.digest = sampling.digest;
    WeightSums all{};
    for (int begin = 0, end = 0; begin < size; begin = end) {
      end = band_end(begin, size);
      const auto own = stretches_.total<WeightSums>(begin, end, [=](WeightSums& yet, int i) {
        const double w = weight[i] *= normalisation;
        const bool repeats = i + 1 < end && points[i + 1].time == points[i].time;
        yet = yet + WeightSums{w, w * time[i], w * time[i] * time[i], w * w, repeats ? 1 : 0};
      });
      Band& band = bands[curve.band_count++] = {};
      band.end = end;
      band.weight = own.weight;
      band.repeats = own.repeats > 0;
      all = all + own;
    }
    curve.mean_time = all.time;
    curve.time_variance = larger(0.0, all.square_time - all.time * all.time);
    curve.effective_points = 1 / all.concentration;
    return curve;
  }

  EPICYCLE_INLINE Curve treat(Curve curve, const Treatment& treatment) {
    const bool folded = treatment.kind == Treatment::Kind::folded;
    Arena scratch = scratch_;
    double* value = folded ? scratch.take<double>(curve.size) : take_column(curve.size);
    const bool ones = treatment.kind == Treatment::Kind::ones;
    stretches_.each(0, curve.size, [=, points = points_, shrink = shrink_](int i) {
      value[i] = ones ? 1 : points[i].value * shrink;
    });
    if (folded) {
      curve = prepare_folding(stretches_, curve, value, unit_error_, treatment, arena_, scratch);
      if (curve.band_count == 1) curve.removed.scale /= shrink_;  // Bands have lost their units.
      return curve;
    }

    curve.value = value;
    if (treatment.kind == Treatment::Kind::centred || treatment.kind == Treatment::Kind::detrended)
      curve.removed.mean = centre_bands(stretches_, curve, curve.weight, value) / shrink_;
    if (treatment.kind == Treatment::Kind::detrended) detrend(curve, value);
    const double length = normalise(stretches_, curve.size, curve.weight, value);
    curve.removed.scale = length / shrink_;
    // Fits about a line choose their order by χ², which without errors has no scale but the
    // scatter.
    const bool by_scatter = treatment.kind == Treatment::Kind::detrended && !has_errors_;
    curve.chi2 = by_scatter && length > 0 ? curve.size : chi2_of(length, unit_error_);

    Band* bands = arena_.take<Band>(curve.band_count);
    for (int band = 0; band < curve.band_count; ++band) {
      bands[band] = curve.bands[band];
      bands[band].variance = curve.band_count == 1
                                 ? 1
                                 : weighted_dot(stretches_, curve.band_begin(band), bands[band].end,
                                                curve.weight, value, value);
    }
    curve.bands = bands;
    return curve;
  }

  EPICYCLE_INLINE void detrend(Curve& curve, double* value) {
    double* trend = take_column(curve.size);
    for (int i = 0; i < curve.size; ++i) trend[i] = curve.time[i];
    centre_bands(stretches_, curve, curve.weight, trend);
    curve.removed.time_scale = normalise(stretches_, curve.size, curve.weight, trend);
    const double along = weighted_dot(stretches_, 0, curve.size, curve.weight, trend, value);
    for (int i = 0; i < curve.size; ++i) value[i] -= along * trend[i];
    // What a straight line leaves is rounding, and no signal.
    constexpr double kRounding = 1e-14;
    if (weighted_dot(stretches_, 0, curve.size, curve.weight, value, value) <
        kRounding * kRounding) {
      for (int i = 0; i < curve.size; ++i) value[i] = 0;
    }
    curve.removed.slope = along / (shrink_ * curve.removed.time_scale);
    curve.trend = trend;
  }

  Arena& arena_;
  Arena scratch_;
  Stretches stretches_;
  Point* points_ = nullptr;
  bool has_errors_ = false;  ///< Missing ones are 1.
  double shrink_ = 1;
  double unit_error_ = 0;  ///< The error that a weight of 1 stands for, after `shrink_`.
};

}  // namespace epicycle::periods
