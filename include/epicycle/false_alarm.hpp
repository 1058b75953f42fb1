// How likely noise alone is to give a peak as high, anywhere on the grid that was searched.
#pragma once

#include "epicycle/search.hpp"

namespace epicycle {

struct FalseAlarm {
  enum class Kind : std::uint8_t {
    baluev,     ///< An upper bound that is close when small (Baluev 2008).
    davies,     ///< The same where small; it can exceed 1.
    naive,      ///< As if each peak width were one independent trial. Too low.
    bootstrap,  ///< The share of searches of resampled curves that reach the score.
  };

  /// The formulas need one shared sinusoid and a removed mean. The bootstrap takes any model.
  Kind kind = Kind::baluev;
  int bootstraps = 1000;
  std::uint64_t seed = 0;
};

/// `scores` has the same number for each curve, end to end. Bad curves give NaN.
std::vector<double> false_alarm_probability(const Curves& curves, std::span<const double> scores,
                                            const LombScargle& method = {},
                                            const Frequencies& frequencies = {},
                                            const Options& options = {},
                                            const FalseAlarm& how = {});

/// The inverse: the scores that have these probabilities.
std::vector<double> false_alarm_level(const Curves& curves, std::span<const double> probabilities,
                                      const LombScargle& method = {},
                                      const Frequencies& frequencies = {},
                                      const Options& options = {}, const FalseAlarm& how = {});

}  // namespace epicycle
