#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace epicycle::periods {

/// Times the median absolute deviation, this is the standard deviation of normal values.
inline constexpr double kSigmasPerMad = 1.4826;

/// Reorders `values`, of which there must be one.
inline double median_of(std::span<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return values.size() % 2 == 1 ? *middle
                                : (*middle + *std::max_element(values.begin(), middle)) / 2;
}

/// Of value(begin) ... value(end - 1).
template <class Value>
double median_over(int begin, int end, Value value) {
  std::vector<double> values(end - begin);
  for (int i = begin; i < end; ++i) values[i - begin] = value(i);
  return median_of(values);
}

}  // namespace epicycle::periods
