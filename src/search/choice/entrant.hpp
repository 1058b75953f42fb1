// One star's contests: as it is, and if it wanders, without its slower changes too.
#pragma once

#include "search/choice/verdict.hpp"

namespace epicycle::periods {

/// A star without its changes over more than `window`.
struct Flattened {
  Flattened(const Star& given, double length);

  /// Whether the model's own changes are quick enough to have been left.
  [[nodiscard]] bool shows(const Model& model) const;

  double window;
  Star star;
  Sample sample;
};

/// Its seeds are found for many at once, before it is judged.
struct Entrant {
  explicit Entrant(const Star& given);

  const Star& star;
  Sample sample;
  Flattened flat;
  Seeds seeds;
  std::vector<double> flat_seeds;  ///< Harmonic ones.
};

/// From a box scan of the flattened star.
std::vector<double> eclipse_seeds(const Setup& setup, const Entrant& entrant, Crew& crew);

Verdict judge(const Setup& setup, const Entrant& entrant, Crew& crew);

}  // namespace epicycle::periods
