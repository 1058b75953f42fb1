#pragma once

#include "search/arena.hpp"

namespace epicycle::periods {

/// How much of an Arena prepare_folding() takes for `curves` curves with `points` points in all.
std::size_t folding_bytes(std::int64_t curves, std::int64_t points, const Treatment& treatment);

/// A curve as folding takes it, from one whose values are untreated. `unit_error` is the error that
/// a weight of 1 stands for. The result's `chi2` is 0 if the values do not vary.
Curve prepare_folding(Curve curve, double unit_error, const Treatment& treatment, Arena& arena);

}  // namespace epicycle::periods
