// From a contest's fits to periods, with their chances and their relations.
#pragma once

#include "search/choice/contest.hpp"

namespace epicycle::periods {

struct Rival {
  double frequency;
  double frequency_error;
  double amplitude;  ///< Half the range, in the star's units.
  double odds;       ///< Their logarithm, against noise.
  double confidence;
  Relation relation;

  [[nodiscard]] bool is_significant() const;
};

struct Verdict {
  Verdict() = default;
  Verdict(const Star& star, const Contest& contest, const Range& range);

  [[nodiscard]] bool is_significant() const {
    return !rivals.empty() && rivals[0].is_significant();
  }

  std::vector<Rival> rivals;   ///< Best first.
  std::vector<double> signal;  ///< The best one's fit, at each of the star's points.
};

}  // namespace epicycle::periods
