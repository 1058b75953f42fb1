#include "search/prepare.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "runtime/require.hpp"
#include "runtime/turns.hpp"
#include "search/centring.hpp"
#include "search/fold/folding.hpp"

namespace epicycle::periods {
namespace {

/// Three parameters fit any three times at every frequency.
constexpr int kFewestTimes = 4;

/// Keeps a band whose errors dwarf the rest from having a weight of exactly 0.
constexpr double kLeastRelativeWeight = 1e-30;

bool usable(const Curves& curves, std::int64_t i) {
  return std::isfinite(curves.time[i]) && std::isfinite(curves.value[i]) &&
         (curves.error.empty() || (curves.error[i] > 0 && std::isfinite(curves.error[i]))) &&
         (curves.band.empty() || curves.band[i] >= 0);
}

}  // namespace

void validate(const Curves& curves, const char* caller) {
  const std::size_t points = curves.time.size();
  require(curves.value.size() == points, caller, ": ", points, " times but ", curves.value.size(),
          " values");
  require(curves.error.empty() || curves.error.size() == points, caller, ": ", points,
          " times but ", curves.error.size(), " errors");
  require(curves.band.empty() || curves.band.size() == points, caller, ": ", points, " times but ",
          curves.band.size(), " bands");
  for (std::int64_t i = 0; i < curves.size(); ++i) {
    const std::int64_t begin = curves.offsets[i];
    const std::int64_t end = curves.offsets[i + 1];
    require(begin >= 0 && begin <= end && end <= std::ssize(curves.time), caller,
            ": offsets must rise within 0 to ", points, ", but curve ", i, " runs from ", begin,
            " to ", end);
    require(end - begin <= kMostPoints, caller, ": curve ", i, " has ", end - begin,
            " points; the limit is 2^30");
  }
}

Extent extent_of(const Curves& curves, std::int64_t index) {
  std::int64_t points = 0;
  double first = kInfinity;
  double last = -kInfinity;
  for (std::int64_t i = curves.offsets[index]; i < curves.offsets[index + 1]; ++i) {
    if (!usable(curves, i)) continue;
    ++points;
    first = std::min(first, curves.time[i]);
    last = std::max(last, curves.time[i]);
  }
  return {points, points >= kFewestTimes ? last - first : 0};
}

std::size_t Preparer::arena_bytes(std::int64_t curves, std::int64_t points, bool banded,
                                  std::span<const Treatment> treatments) {
  const std::size_t column = (points + curves * Curve::kPadding) * sizeof(double);
  std::size_t bytes = 2 * column + (banded ? points : curves) * sizeof(Band);
  for (const Treatment& treatment : treatments) {
    bytes += column;
    if (treatment.kind == Treatment::Kind::folded)
      bytes += folding_bytes(curves, points, treatment);
  }
  return bytes;
}

Status Preparer::load(std::int64_t index) {
  const std::int64_t begin = curves_.offsets[index];
  const std::int64_t end = curves_.offsets[index + 1];
  points_.resize(end - begin);
  std::size_t kept = 0;
  for (std::int64_t i = begin; i < end; ++i) {
    points_[kept] = {curves_.band.empty() ? 0 : curves_.band[i], curves_.time[i], curves_.value[i],
                     curves_.error.empty() ? 1 : curves_.error[i]};
    kept += usable(curves_, i) ? 1 : 0;
  }
  points_.resize(kept);
  // A total order, so that the order of the input cannot change even the rounding.
  if (!std::ranges::is_sorted(points_)) std::ranges::sort(points_);
  if (thin_ > 0) {
    kept = std::min<std::size_t>(kept, 1);
    for (std::size_t i = 1; i < points_.size(); ++i) {
      const Point& last = points_[kept - 1];
      if (points_[i].band != last.band || points_[i].time - last.time >= thin_) {
        points_[kept++] = points_[i];
      }
    }
    points_.resize(kept);
  }
  sampling_ = {};
  first_time_ = kInfinity;
  last_time_ = -kInfinity;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    first_time_ = std::min(first_time_, points_[i].time);
    last_time_ = std::max(last_time_, points_[i].time);
    sampling_.band_count += i == 0 || points_[i].band != points_[i - 1].band ? 1 : 0;
  }
  return has_enough_points() ? Status::ok : Status::too_few_points;
}

bool Preparer::has_enough_points() const {
  // Each band's offset uses up one of its distinct times.
  int spare = 0;
  for (std::size_t i = 1; i < points_.size() && spare < kFewestTimes - 1; ++i) {
    const Point& previous = points_[i - 1];
    spare += points_[i].band == previous.band && points_[i].time != previous.time ? 1 : 0;
  }
  return spare == kFewestTimes - 1;
}

double Preparer::even_spacing() const {
  // Times this near a lattice, in spacings, leave an alias within 0.1% of the true peak.
  constexpr double kScatter = 0.005;
  std::vector<double> times(points_.size());
  std::ranges::transform(points_, times.begin(), &Point::time);
  if (sampling_.band_count > 1) std::ranges::sort(times);
  std::vector<double> gaps;
  for (std::size_t i = 1; i < times.size(); ++i) {
    if (times[i] > times[i - 1]) gaps.push_back(times[i] - times[i - 1]);
  }
  // The shortest gap is one spacing, and each further gap sharpens the estimate.
  double spacing = *std::ranges::min_element(gaps);
  double steps = 0;
  double elapsed = 0;
  for (const double gap : gaps) {
    steps += std::round(gap / spacing);
    elapsed += gap;
    spacing = elapsed / steps;
  }
  Complex<double> coherence{};
  for (const double time : times) {
    coherence = coherence + phasor(product_in_turns(time - first_time_, 1 / spacing));
  }
  const double mean = std::hypot(coherence.re, coherence.im) / static_cast<double>(times.size());
  return mean > 1 - std::pow(kTau * kScatter, 2) / 2 ? spacing : 0;
}

void Preparer::write_sampling(Arena& arena) {
  const auto size = static_cast<int>(points_.size());
  double* time = arena.take_padded(size);
  double* weight = arena.take_padded(size);
  Band* bands = arena.take<Band>(sampling_.band_count);
  // Weights relative to the largest cannot overflow, whatever the units.
  const double least_error = std::ranges::min(points_, {}, &Point::error).error;
  double total = 0;
  for (int i = 0; i < size; ++i) {
    const double ratio = least_error / points_[i].error;
    time[i] = points_[i].time - first_time_;
    weight[i] = std::max(ratio * ratio, kLeastRelativeWeight);
    total += weight[i];
  }
  const double normalisation = 1 / total;
  double mean_time = 0;
  double mean_square_time = 0;
  double concentration = 0;
  double band_weight = 0;
  for (int i = 0, band = 0; i < size; ++i) {
    weight[i] *= normalisation;
    mean_time += weight[i] * time[i];
    mean_square_time += weight[i] * time[i] * time[i];
    concentration += weight[i] * weight[i];
    band_weight += weight[i];
    if (i + 1 == size || points_[i + 1].band != points_[i].band) {
      bands[band++] = {i + 1, std::exchange(band_weight, 0)};
    }
  }
  unit_error_ = least_error * std::sqrt(normalisation);
  sampling_ = {.time = time,
               .weight = weight,
               .value = nullptr,
               .bands = bands,
               .size = size,
               .band_count = sampling_.band_count,
               .baseline = baseline(),
               .time_variance = std::max(0.0, mean_square_time - mean_time * mean_time),
               .effective_points = 1 / concentration,
               .chi2 = 0,
               .folding = {}};
}

Curve Preparer::treated(const Treatment& treatment, Arena& arena) {
  if (sampling_.time == nullptr) write_sampling(arena);
  Curve curve = sampling_;
  double* value = arena.take_padded(curve.size);
  curve.value = value;

  // A power of two brings the values near 1 without rounding, so their squares cannot overflow.
  double largest = std::numeric_limits<double>::min();
  for (const Point& point : points_) largest = std::max(largest, std::abs(point.value));
  const double shrink = std::ldexp(1.0, -std::ilogb(largest));
  for (int i = 0; i < curve.size; ++i) value[i] = points_[i].value * shrink;
  if (treatment.kind == Treatment::Kind::folded) {
    return prepare_folding(curve, shrink * unit_error_, treatment, arena);
  }
  if (treatment.kind == Treatment::Kind::centred) centre_bands(curve, curve.weight, value);
  curve.chi2 = normalise(curve.size, curve.weight, value, shrink * unit_error_);
  return curve;
}

}  // namespace epicycle::periods
