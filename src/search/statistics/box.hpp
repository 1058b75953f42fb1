// Box least squares on fixed bins: the variance that the best run of bins explains.
#pragma once

#include "search/fold/histogram.hpp"

namespace epicycle::periods {

template <class Histogram>
EPICYCLE_INLINE auto best_box(const Histogram& histogram, const Statistic& statistic,
                              const Folding& folding) {
  using V = typename Histogram::Real;
  using T = Scalar<V>;
  // Neighbouring starts, so that an end is loaded once for that many boxes.
  constexpr int kStarts = 5;
  // A share r of the weight is kept this far from 0 and 1, where a box's sum is 0 too.
  constexpr T kSliver = 4 * std::numeric_limits<T>::epsilon();
  struct Edge {
    V weight;
    V sum;
  };

  Edge whole;
  const auto weights = histogram.template accumulate<kWeights>(whole.weight);
  const auto sums = histogram.template accumulate<kProducts>(whole.sum);
  const int bins = statistic.bins;
  const V to_share = (1 - 2 * kSliver) * reciprocal(whole.weight);
  const auto edge_at = [&](int bin) {
    const int turns = (bin >= bins ? 1 : 0) + (bin >= 2 * bins ? 1 : 0) + (bin >= 3 * bins ? 1 : 0);
    const V weight = bit_cast<V>(weights[bin - turns * bins]);
    return Edge{weight * to_share + static_cast<T>(turns) * (1 - 2 * kSliver),
                bit_cast<V>(sums[bin - turns * bins])};
  };

  V best[kStarts] = {};
  EPICYCLE_ROLLED
  for (int first = 0; first < bins; first += kStarts) {
    Edge starts[kStarts];
    Edge ends[kStarts];  // A ring, in which start k's end is at k + step.
    EPICYCLE_UNROLL
    for (int k = 0; k < kStarts; ++k) {
      starts[k] = edge_at(first + k);
      starts[k].weight -= kSliver;
      if (k + 1 < kStarts) ends[k] = edge_at(first + k + statistic.narrowest);
    }
    EPICYCLE_ROLLED
    for (int width = statistic.narrowest; width <= statistic.widest; width += kStarts) {
      EPICYCLE_UNROLL
      for (int step = 0; step < kStarts; ++step) {
        if (width + step > statistic.widest) break;
        ends[(step + kStarts - 1) % kStarts] = edge_at(first + kStarts - 1 + width + step);
        EPICYCLE_UNROLL
        for (int k = 0; k < kStarts; ++k) {
          const V r = ends[(k + step) % kStarts].weight - starts[k].weight;
          const V s = ends[(k + step) % kStarts].sum - starts[k].sum;
          best[k] = larger(best[k], s * s * reciprocal(r - r * r));
        }
      }
    }
  }
  V share = best[0];
  for (int k = 1; k < kStarts; ++k) share = larger(share, best[k]);
  share = smaller(share, splat<V>(1));
  if constexpr (Histogram::kPacked) {
    // As for explained_by_bins, and the running sums' rounding counts most in the lightest box.
    const T relative = 2 * histogram.rounding(kWeights) + 3 * kSliver / folding.least_weight;
    const T length =
        2 * histogram.rounding(kProducts) + kSliver * reciprocal_root(folding.least_weight);
    const V root = square_root(share * (1 + relative)) + length;
    return Estimate<V>{share, root * root - share};
  } else {
    return Estimate<V>{share, V{}};
  }
}

}  // namespace epicycle::periods
