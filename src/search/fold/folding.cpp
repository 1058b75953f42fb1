#include "search/fold/folding.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <vector>

#include "search/centring.hpp"
#include "search/statistics/matched_filter.hpp"

namespace epicycle::periods {
namespace {

/// A longer curve's counts would leave its values too few bits of a shared word.
constexpr int kMostCountBits = 12;

/// Gives each band zero mean and unit variance, and scales its errors along with it. Returns the
/// sum of the new weights, which are left summing to 1.
double standardise_bands(const Curve& curve, const double* ones, double* value, double* weight) {
  centre_bands(curve, ones, value);
  double total = 0;
  for (int band = 0; band < curve.band_count; ++band) {
    const int begin = curve.band_begin(band);
    const int end = curve.bands[band].end;
    const double variance =
        std::inner_product(value + begin, value + end, value + begin, 0.0) / (end - begin);
    // A band that does not vary has no scale to bring its errors to, and so no weight.
    const double gain = variance > 0 ? 1 / std::sqrt(variance) : 0;
    for (int i = begin; i < end; ++i) {
      value[i] *= gain;
      total += weight[i] *= variance;
    }
  }
  constexpr double kLeastWeight = 1e-100;
  for (int i = 0; total > 0 && i < curve.size; ++i)
    weight[i] = std::max(weight[i] / total, kLeastWeight);
  return total;
}

/// Each point's place when they are sorted by level.
std::vector<int> sort_by_level(std::span<const double> values, std::span<int> level_ends) {
  const auto [least, greatest] = std::ranges::minmax(values);
  const auto levels = static_cast<int>(level_ends.size());
  std::vector<int> places(values.size());
  std::vector<int> next(levels + 1);
  for (std::size_t i = 0; i < values.size(); ++i) {
    places[i] =
        std::min(static_cast<int>((values[i] - least) / (greatest - least) * levels), levels - 1);
    ++next[places[i] + 1];
  }
  std::partial_sum(next.begin(), next.end(), next.begin());
  std::copy(next.begin() + 1, next.end(), level_ends.begin());
  for (int& place : places) place = next[place]++;
  return places;
}

double level_entropy(std::span<const int> level_ends, int overlap) {
  const auto levels = static_cast<int>(level_ends.size());
  double entropy = 0;
  for (int level = 0; level < levels; ++level) {
    double share = 0;
    for (int back = 0; back < overlap; ++back) {
      const int other = (level - back + levels) % levels;
      share += level_ends[other] - (other > 0 ? level_ends[other - 1] : 0);
    }
    share /= static_cast<double>(overlap) * level_ends.back();
    if (share > 0) entropy -= share * std::log(share);
  }
  return entropy;
}

/// Rounds a tally that sums to 0 so that no bin can overflow `bits` bits: no bin has more than all
/// the positive terms, which are half of all the magnitudes.
void round_centred(Tally tally, Tally weights, int size, int bits, std::uint32_t* words,
                   Folding& folding) {
  const double* addend = folding.addends + std::int64_t{tally} * size;
  const double* weight = folding.addends + std::int64_t{weights} * size;
  double magnitudes = 0;
  for (int i = 0; i < size; ++i) magnitudes += std::abs(addend[i]);
  const double room = std::ldexp(0.999, bits - 1) - size / 2.0;
  const auto unit = static_cast<float>(std::max(magnitudes / 2 / room, 1e-30));
  double squares = 0;
  for (int i = 0; i < size; ++i) {
    const double rounded = std::rint(addend[i] / unit);
    words[i] = static_cast<std::uint32_t>(static_cast<std::int32_t>(rounded));
    squares += std::pow(rounded * unit - addend[i], 2) / weight[i];
  }
  folding.unit[tally] = unit;
  folding.rounding[tally] = static_cast<float>(std::min(std::sqrt(squares), 2.0));
}

void round_to_words(int size, std::uint32_t* words, Folding& folding) {
  const auto words_of = [&](Tally tally) { return words + std::int64_t{tally} * size; };
  const auto needed = static_cast<int>(std::bit_width(static_cast<unsigned>(size)));
  const bool shared = needed <= kMostCountBits;
  folding.count_bits = shared ? needed : 32;
  round_centred(kValues, kCounts, size, shared ? 32 - needed : 32, words_of(kValues), folding);
  round_centred(kProducts, kWeights, size, 32, words_of(kProducts), folding);

  // Every weight is at least 1, so that a bin with a point is never taken for an empty one.
  constexpr double kWeightUnit = 0x1p-30;
  const double* weight = folding.addends + std::int64_t{kWeights} * size;
  double worst = 0;
  for (int i = 0; i < size; ++i) {
    const double rounded = std::max(1.0, std::rint(weight[i] / kWeightUnit));
    const double ratio = rounded * kWeightUnit / weight[i];
    worst = std::max({worst, ratio - 1, 1 / ratio - 1});
    words_of(kWeights)[i] = static_cast<std::uint32_t>(rounded);
    words_of(kCounts)[i] = 1 + (shared ? words_of(kValues)[i] << needed : 0);
  }
  folding.unit[kWeights] = kWeightUnit;
  folding.rounding[kWeights] = static_cast<float>(std::min(worst, 1e30));
}

}  // namespace

std::size_t folding_bytes(std::int64_t curves, std::int64_t points, const Treatment& treatment) {
  const std::size_t tables = treatment.levels + 2 * treatment.template_bins * kTemplates;
  return points * ((1 + kTallies) * sizeof(double) + kTallies * sizeof(std::uint32_t)) +
         curves * tables * sizeof(double);
}

Curve prepare_folding(Curve curve, double unit_error, const Treatment& treatment, Arena& arena) {
  const int size = curve.size;
  const std::vector<double> ones(size, 1);
  std::vector<double> value(curve.value, curve.value + size);
  std::vector<double> weight(curve.weight, curve.weight + size);
  if (curve.band_count > 1) {
    unit_error /= std::sqrt(standardise_bands(curve, ones.data(), value.data(), weight.data()));
  }
  if (std::ranges::min(value) == std::ranges::max(value)) return curve;

  // Levels come from the values as given. Magnitudes in thousandths often lie exactly on a level's
  // edge, and centring them first would move some across.
  const std::span level_ends(arena.take<int>(treatment.levels), treatment.levels);
  const std::vector<int> places = sort_by_level(value, level_ends);

  std::vector<double> weighted = value;
  centre_bands(curve, weight.data(), weighted.data());
  curve.chi2 = normalise(size, weight.data(), weighted.data(), unit_error);
  centre_bands(curve, ones.data(), value.data());
  normalise(size, ones.data(), value.data(), 1);

  const std::size_t tallied = std::size_t{kTallies} * size;
  auto* time = arena.take<double>(size);
  auto* addends = arena.take<double>(tallied);
  for (int i = 0; i < size; ++i) {
    const double point[kTallies] = {1, value[i], weight[i], weight[i] * weighted[i]};
    for (std::int64_t tally = 0; tally < kTallies; ++tally)
      addends[tally * size + places[i]] = point[tally];
    time[places[i]] = curve.time[i];
  }
  curve.time = time;
  curve.weight = curve.value = nullptr;

  Folding& folding = curve.folding;
  auto* words = arena.take<std::uint32_t>(tallied);
  folding.addends = addends;
  folding.words = words;
  folding.level_ends = level_ends.data();
  folding.level_entropy = level_entropy(level_ends, treatment.level_overlap);
  round_to_words(size, words, folding);
  if (treatment.template_bins > 0) {
    auto* templates = arena.take<double>(std::size_t{2} * treatment.template_bins * kTemplates);
    write_templates(treatment.template_bins, templates);
    folding.templates = templates;
  }
  return curve;
}

}  // namespace epicycle::periods
