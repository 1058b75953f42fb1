// The period search of ZTF's source classification project (SCoPe; Coughlin et al. 2021).
#pragma once

#include <optional>

#include "epicycle/search.hpp"

namespace epicycle {

struct Scope {
  double max_frequency = 48;  ///< Cycles a day. The search for short periods uses 288...
  double thin = 30.0 / 1440;  ///< ...and five minutes.
  /// The grid follows the longest baseline in the batch, unless this fixes it.
  std::optional<double> baseline;
};

/// One trial for each curve, unrefined.
struct ScopePeaks {
  Grid grid;
  /// Of the 50 best trials of Lomb-Scargle and the 50 of the entropy, the one with the highest AOV.
  /// That is its score.
  Peaks chosen;
  Peaks lomb_scargle;
  Peaks entropy;
  Peaks aov;
};

/// The baseline that the grid would follow, or 0 if no curve can be searched. To search a field in
/// several batches, fix Scope::baseline at the longest of theirs.
double scope_baseline(const Curves& curves, const Scope& scope = {},
                      const Execution& execution = {});

ScopePeaks search_like_scope(const Curves& curves, const Scope& scope = {},
                             const Execution& execution = {});

}  // namespace epicycle
