// A slow period's hardest rival: a damped random walk, which looks periodic for a few cycles.
#pragma once

#include "search/choice/model.hpp"

namespace epicycle::periods {

/// The logarithm of the odds of the model on top of a random walk, against a walk alone.
double odds_against_a_walk(const Sample& sample, const Model& model);

}  // namespace epicycle::periods
