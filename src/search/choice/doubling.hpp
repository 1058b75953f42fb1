// Whether a cycle is half of an orbit. Two like stars eclipse each other, or show each other their
// sides, twice an orbit. No fit can then tell the halves apart, but their shape and period can.
#pragma once

#include "search/choice/model.hpp"

namespace epicycle::periods {

/// The shape of a model's cycle, with fainter upwards.
struct Profile {
  Profile(const Sample& sample, const Model& model);

  double amplitude;  ///< From the least value to the greatest.
  double odd_share;  ///< Of the variance, in the odd harmonics. It is near 0 for two like humps.
  double skew;       ///< Positive if its minima of light are sharper than its maxima.
  double asymmetry;  ///< How much faster it goes one way than the other.
  double error;      ///< Of those two.
  double opposite;   ///< The dip half a turn from the deepest, as a share of the amplitude.
};

/// The logarithm of the odds that the orbit is two of these cycles, if they cannot be told apart.
double doubling_odds(const Star& star, const Model& model, const Profile& profile);

}  // namespace epicycle::periods
