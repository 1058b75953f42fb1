// From BLS's parameters to the boxes and the trials of one star.
#pragma once

#include "search/boxes/scanner.hpp"

namespace epicycle::periods {

inline constexpr double kMostBinsPerTurn = 1 << 22;

/// Without fixed bins.
BoxRule rule_for(const BLS& method, const Star& star);

/// With them.
BoxRule fixed_rule_for(const BLS& method);

/// The automatic grid.
std::vector<Axis> ladder_for(const BLS& method, const BoxRule& rule, const AutoGrid& limits,
                             double baseline);

}  // namespace epicycle::periods
