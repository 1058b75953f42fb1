// A curve as folding takes it: see Folding.
#pragma once

#include "search/arena.hpp"
#include "search/prepare/centring.hpp"
#include "search/prepare/templates.hpp"

namespace epicycle::periods {

/// Gives each band zero mean and unit variance, and scales its errors along with it. Returns the
/// sum of the new weights, which are left summing to 1.
EPICYCLE_INLINE double standardise_bands(Stretches stretches, const Curve& curve,
                                         const double* ones, double* value, double* weight) {
  constexpr double kLeastWeight = 1e-100;
  centre_bands(stretches, curve, ones, value);
  double total = 0;
  for (int band = 0; band < curve.band_count; ++band) {
    const int begin = curve.band_begin(band);
    const int end = curve.bands[band].end;
    const double variance = weighted_dot(stretches, begin, end, ones, value, value) / (end - begin);
    // A band that does not vary has no scale to bring its errors to, and so no weight.
    const double gain = variance > 0 ? 1 / std::sqrt(variance) : 0;
    for (int i = begin; i < end; ++i) {
      value[i] *= gain;
      total += weight[i] *= variance;
    }
  }
  for (int i = 0; total > 0 && i < curve.size; ++i)
    weight[i] = larger(weight[i] / total, kLeastWeight);
  return total;
}

/// Finds each point's place when they are sorted by level, and Folding::stride, `level_ends` and
/// `level_entropy`. Returns false if the values do not vary.
EPICYCLE_INLINE bool sort_by_level(int size, const double* value, const Treatment& treatment,
                                   int* places, int* level_ends, Folding& folding) {
  double least = kInfinity;
  double greatest = -kInfinity;
  for (int i = 0; i < size; ++i) {
    least = smaller(least, value[i]);
    greatest = larger(greatest, value[i]);
  }
  if (least == greatest) return false;
  const int levels = treatment.levels;
  int counts[kMostLevels] = {};
  for (int i = 0; i < size; ++i) {
    places[i] =
        smaller(static_cast<int>((value[i] - least) / (greatest - least) * levels), levels - 1);
    ++counts[places[i]];
  }
  int next = 0;
  for (int level = 0; level < levels; ++level) {
    level_ends[level] = next;
    next += static_cast<int>(round_up(counts[level], Folding::kBatch));
    double share = 0;
    for (int back = 0; back < treatment.level_overlap; ++back)
      share += counts[(level - back + levels) % levels];
    share /= static_cast<double>(treatment.level_overlap) * size;
    if (share > 0) folding.level_entropy -= share * std::log(share);
  }
  for (int i = 0; i < size; ++i) places[i] = level_ends[places[i]]++;
  folding.level_ends = level_ends;
  folding.stride = next;
  return true;
}

/// Rounds Folding::addends to words, and notes what that costs.
class WordRounder {
 public:
  EPICYCLE_INLINE WordRounder(int points, std::uint32_t* words, Folding& folding)
      : points_(points), words_(words), folding_(folding) {}

  EPICYCLE_INLINE void round_all() const {
    // A longer curve's counts would leave its values too few bits of a shared word.
    constexpr int kMostCountBits = 12;
    int needed = 1;
    while (points_ >> needed != 0) ++needed;
    const bool shared = needed <= kMostCountBits;
    folding_.count_bits = shared ? needed : 32;
    round_centred(kValues, kCounts, shared ? 32 - needed : 32);
    round_centred(kProducts, kWeights, 32);
    round_weights();
    for (int i = 0; i < folding_.stride; ++i) {
      words(kCounts)[i] = blank(i) ? 0 : 1 + (shared ? words(kValues)[i] << needed : 0);
    }
    folding_.words = words_;
  }

 private:
  [[nodiscard]] EPICYCLE_INLINE const double* addends(Tally tally) const {
    return folding_.addends + std::int64_t{tally} * folding_.stride;
  }

  [[nodiscard]] EPICYCLE_INLINE std::uint32_t* words(Tally tally) const {
    return words_ + std::int64_t{tally} * folding_.stride;
  }

  [[nodiscard]] EPICYCLE_INLINE bool blank(int i) const { return addends(kCounts)[i] == 0; }

  /// For a tally that sums to 0. No bin can overflow `bits` bits, since none has more than all the
  /// positive terms, which are half of all the magnitudes.
  EPICYCLE_INLINE void round_centred(Tally tally, Tally weights, int bits) const {
    const double* addend = addends(tally);
    double magnitudes = 0;
    for (int i = 0; i < folding_.stride; ++i) magnitudes += std::fabs(addend[i]);
    const double room = std::ldexp(0.999, bits - 1) - points_ / 2.0;
    const auto unit = static_cast<float>(larger(magnitudes / 2 / room, 1e-30));
    double squares = 0;
    for (int i = 0; i < folding_.stride; ++i) {
      const double error = wrapped(addend[i] / unit);
      words(tally)[i] =
          static_cast<std::uint32_t>(static_cast<std::int32_t>(addend[i] / unit - error));
      if (!blank(i)) squares += error * error / addends(weights)[i];
    }
    folding_.unit[tally] = unit;
    folding_.rounding[tally] = static_cast<float>(smaller(unit * std::sqrt(squares), 2.0));
  }

  EPICYCLE_INLINE void round_weights() const {
    constexpr double kUnit = 0x1p-30;
    double worst = 0;
    double least = 1;
    for (int i = 0; i < folding_.stride; ++i) {
      // At least 1, so that a bin with a point is never taken for an empty one.
      const double exact = addends(kWeights)[i] / kUnit;
      const double rounded = larger(1.0, exact - wrapped(exact));
      words(kWeights)[i] = blank(i) ? 0 : static_cast<std::uint32_t>(rounded);
      if (blank(i)) continue;
      worst = larger(worst, std::fabs(rounded - exact) / smaller(rounded, exact));
      least = smaller(least, addends(kWeights)[i]);
    }
    folding_.least_weight = static_cast<float>(larger(least, 1e-30));
    folding_.unit[kWeights] = kUnit;
    folding_.rounding[kWeights] = static_cast<float>(smaller(worst, 1e30));
  }

  int points_;
  std::uint32_t* words_;
  Folding& folding_;
};

/// The most that prepare_folding() takes of its `arena`.
EPICYCLE_INLINE std::size_t folding_bytes(int points, const Treatment& treatment) {
  const std::size_t stride = points + treatment.levels * Folding::kBatch;
  const std::size_t tables = treatment.levels + 2 * treatment.template_bins * kTemplates;
  return stride * ((1 + kTallies) * sizeof(double) + kTallies * sizeof(std::uint32_t)) +
         tables * sizeof(double) + Arena::kAlignment;
}

/// The arrays of `size` that prepare_folding() takes of its `scratch`.
inline constexpr int kFoldingScratchArrays = 4;

/// `value` is used up. `unit_error` is the error that a weight of 1 stands for.
EPICYCLE_INLINE Curve prepare_folding(Stretches stretches, Curve curve, double* value,
                                      double unit_error, const Treatment& treatment, Arena& arena,
                                      Arena scratch) {
  const int size = curve.size;
  auto* ones = scratch.take<double>(size);
  auto* weight = scratch.take<double>(size);
  auto* weighted = scratch.take<double>(size);
  int* places = scratch.take<int>(size);
  for (int i = 0; i < size; ++i) {
    ones[i] = 1;
    weight[i] = curve.weight[i];
  }
  if (curve.band_count > 1)
    unit_error /= std::sqrt(standardise_bands(stretches, curve, ones, value, weight));

  // Levels come from the values as given. Magnitudes in thousandths often lie exactly on a level's
  // edge, and centring them first would move some across.
  Folding& folding = curve.folding;
  if (!sort_by_level(size, value, treatment, places, arena.take<int>(treatment.levels), folding))
    return curve;

  for (int i = 0; i < size; ++i) weighted[i] = value[i];
  centre_bands(stretches, curve, weight, weighted);
  curve.removed.scale = normalise(stretches, size, weight, weighted);
  curve.chi2 = chi2_of(curve.removed.scale, unit_error);
  centre_bands(stretches, curve, ones, value);
  normalise(stretches, size, ones, value);

  const std::size_t stride = folding.stride;
  auto* time = arena.take_zeroed<double>(stride);
  auto* addends = arena.take_zeroed<double>(kTallies * stride);
  for (int i = 0; i < size; ++i) {
    const double point[kTallies] = {1, value[i], weight[i], weight[i] * weighted[i]};
    for (std::size_t tally = 0; tally < kTallies; ++tally)
      addends[tally * stride + places[i]] = point[tally];
    time[places[i]] = curve.time[i];
  }
  curve.time = time;
  curve.weight = nullptr;
  folding.addends = addends;
  WordRounder(size, arena.take<std::uint32_t>(kTallies * stride), folding).round_all();
  if (treatment.template_bins > 0) {
    auto* templates = arena.take<double>(std::size_t{2} * treatment.template_bins * kTemplates);
    write_templates(treatment.template_bins, templates);
    folding.templates = templates;
  }
  return curve;
}

}  // namespace epicycle::periods
