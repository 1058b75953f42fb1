#pragma once

#include <vector>

#include "search/prepare/prepare.hpp"

namespace epicycle::periods {

inline constexpr std::int64_t kMostPoints = std::int64_t{1} << 30;

/// Throws unless the offsets and the arrays agree. `caller` starts the message.
void validate(const Curves& curves, const char* caller);

struct PreparedCurves {
  std::vector<Sampling> samplings;
  std::vector<Curve> treated;  ///< By curve, then treatment.
};

/// The most of an Arena that the curves `begin` to `end` take.
std::size_t prepared_bytes(const Curves& curves, std::int64_t begin, std::int64_t end,
                           const Recipe& recipe);

PreparedCurves prepare_on_host(const Curves& curves, std::int64_t begin, std::int64_t end,
                               const Recipe& recipe, Arena& arena, Crew& crew);

/// A curve's points and baseline before thinning, without preparing it. The rest is 0.
Sampling outline_of(const RawCurve& raw);

}  // namespace epicycle::periods
