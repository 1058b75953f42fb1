// One band of one curve at a time, and its robust statistics.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include "epicycle/curves.hpp"
#include "search/median.hpp"

namespace epicycle::periods {

using Indices = std::span<const std::int64_t>;

/// Calls visit(indices) with the points of each band that have a finite value.
template <class Visit>
void for_each_band(const Curves& curves, std::int64_t curve, Visit visit) {
  std::vector<std::int64_t> points;
  for (std::int64_t i = curves.offsets[curve]; i < curves.offsets[curve + 1]; ++i) {
    if (std::isfinite(curves.value[i])) points.push_back(i);
  }
  const auto band_of = [&](std::int64_t i) { return curves.band.empty() ? 0 : curves.band[i]; };
  if (!curves.band.empty()) std::ranges::sort(points, {}, band_of);
  for (auto begin = points.begin(); begin != points.end();) {
    const auto end = std::ranges::upper_bound(begin, points.end(), band_of(*begin), {}, band_of);
    visit(Indices(begin, end));
    begin = end;
  }
}

/// One of the values themselves, since the mean of two could be half a placeholder.
template <class Of>
double lower_median(Indices points, Of of) {
  std::vector<double> values(points.size());
  std::ranges::transform(points, values.begin(), of);
  const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

struct Spread {
  double level;
  double scatter;  ///< The standard deviation, if the values were normal.
};

inline Spread spread_of(std::span<const double> values, Indices points) {
  const double level = lower_median(points, [&](std::int64_t i) { return values[i]; });
  const double mad =
      lower_median(points, [&](std::int64_t i) { return std::abs(values[i] - level); });
  return {level, kSigmasPerMad * mad};
}

inline bool is_usable_error(double error) { return error > 0 && std::isfinite(error); }

}  // namespace epicycle::periods
