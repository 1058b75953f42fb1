#pragma once

#include "search/statistics/box.hpp"
#include "search/statistics/matched_filter.hpp"
#include "search/statistics/variance.hpp"
#include "search/statistics/viterbi.hpp"

namespace epicycle::periods {

/// Whether a statistic has an error bound for packed words. The others fold in float64.
EPICYCLE_INLINE bool can_use_packed_words(const Statistic& statistic) {
  return statistic.kind != Statistic::Kind::matched_filter && !statistic.needs_joint_histogram();
}

/// A task's score from a finished fold. In float64 it is exact.
template <class Histogram, class V = typename Histogram::Real>
EPICYCLE_INLINE Estimate<V> binned_estimate(const Task& task, const Histogram& histogram) {
  using Kind = Statistic::Kind;
  const Statistic& statistic = task.statistic;
  if constexpr (!Histogram::kPacked) {
    if (statistic.kind == Kind::matched_filter) {
      return {matched_filter(histogram, statistic, task.curve.folding.templates), V{}};
    }
    if (statistic.kind == Kind::viterbi) {
      return {ViterbiScore<Histogram>(histogram, statistic).score(task.curve.size), V{}};
    }
  }
  if (statistic.kind == Kind::box) return best_box(histogram, statistic, task.curve.folding);
  if (statistic.kind == Kind::aov) return aov(histogram, statistic, task.curve.size);
  if (statistic.kind == Kind::pdm) return pdm(histogram, statistic, task.curve.size);
  if (statistic.kind == Kind::fpw) return fpw(histogram, statistic);
  return conditional_entropy(histogram, statistic, task.curve);
}

}  // namespace epicycle::periods
