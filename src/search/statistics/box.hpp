// Box least squares on fixed bins: the variance that the best run of bins explains.
#pragma once

#include "search/fold/histogram.hpp"

namespace epicycle::periods {

inline constexpr int kBoxStartsAtOnce = 10;

/// The running sums where a bin starts.
template <class V>
struct BoxEdge {
  V weight;  ///< As a share of the whole.
  V sum;
};

/// The best of the boxes from a few neighbouring edges, so that an end is loaded once for them all.
template <class V>
class BoxStarts {
 public:
  static constexpr int kCount = kBoxStartsAtOnce;
  /// A box's share of the weight is kept this far from 0 and 1, where its sum is 0 too.
  static constexpr Scalar<V> kSliver = 4 * std::numeric_limits<Scalar<V>>::epsilon();

  /// Tries the boxes of `narrowest` to `widest` bins from these edges that end before `bins`.
  template <class EdgeAt>
  EPICYCLE_INLINE void sweep(int first, int narrowest, int widest, int bins, EdgeAt edge_at) {
    EPICYCLE_UNROLL
    for (int k = 0; k < kCount; ++k) {
      starts_[k] = edge_at(first + k);  // Any past the last bin are read, but never used.
      starts_[k].weight -= kSliver;
    }
    int end = first + narrowest;
    if (widest - narrowest >= kCount - 1) {
      // Here the starts that an end serves are known when compiling.
      EPICYCLE_UNROLL
      for (int last = 0; last < kCount - 1; ++last, ++end) {
        if (end == bins) return;
        close(edge_at(end), 0, last);
      }
      EPICYCLE_ROLLED
      for (const int stop = smaller(first + widest + 1, bins); end + 1 < stop; end += 2) {
        close(edge_at(end), 0, kCount - 1);
        close(edge_at(end + 1), 0, kCount - 1);
      }
    }
    EPICYCLE_ROLLED
    for (; end < smaller(first + widest + kCount, bins); ++end)
      close(edge_at(end), end - first - widest, end - first - narrowest);
  }

  /// Of the variance.
  [[nodiscard]] EPICYCLE_INLINE V best_share() const {
    V most = best_[0];
    for (int k = 1; k < kCount; ++k) most = larger(most, best_[k]);
    return smaller(kByRoots ? most * most : most, splat<V>(1));
  }

 private:
  /// A GPU takes a reciprocal root as quickly as a reciprocal, which saves squaring each sum.
  static constexpr bool kByRoots = std::is_same_v<V, float>;

  EPICYCLE_INLINE void close(const BoxEdge<V>& end, int from, int to) {
    EPICYCLE_UNROLL
    for (int k = 0; k < kCount; ++k) {
      if (k < from || k > to) continue;
      const V r = end.weight - starts_[k].weight;
      const V s = end.sum - starts_[k].sum;
      if constexpr (kByRoots) {
        // As integers, which order alike, it can take the largest of three at once.
        const float root = fabsf(s) * reciprocal_root(r - r * r);
        best_[k] = bit_cast<float>(larger(bit_cast<int>(best_[k]), bit_cast<int>(root)));
      } else {
        best_[k] = larger(best_[k], s * s * reciprocal(r - r * r));
      }
    }
  }

  BoxEdge<V> starts_[kCount];
  V best_[kCount] = {};
};

template <class Histogram>
EPICYCLE_INLINE auto best_box(const Histogram& histogram, const Statistic& statistic,
                              const Folding& folding) {
  using V = typename Histogram::Real;
  using T = Scalar<V>;
  constexpr T kSliver = BoxStarts<V>::kSliver;
  BoxEdge<V> whole;
  const auto weights = histogram.template accumulate<kWeights>(whole.weight);
  const auto sums = histogram.template accumulate<kProducts>(whole.sum);
  const V to_share = (1 - 2 * kSliver) * reciprocal(whole.weight);
  const auto edge_at = [&](int bin) {
    return BoxEdge<V>{bit_cast<V>(weights[bin]) * to_share, bit_cast<V>(sums[bin])};
  };

  // A box that runs past the end of the turn scores as the rest of the turn does. So the widths are
  // tried and then their complements, or both at once if they meet.
  const int bins = statistic.bins;
  const bool meet = 2 * statistic.widest + 1 >= bins && 2 * statistic.narrowest <= bins + 1;
  int narrowest =
      meet ? smaller(statistic.narrowest, bins - statistic.widest) : statistic.narrowest;
  int widest = meet ? bins - narrowest : statistic.widest;
  BoxStarts<V> starts{};
  EPICYCLE_ROLLED
  for (int pass = meet ? 1 : 0; pass < 2; ++pass) {
    EPICYCLE_ROLLED
    for (int first = 0; first + narrowest < bins; first += BoxStarts<V>::kCount)
      starts.sweep(first, narrowest, widest, bins, edge_at);
    narrowest = bins - statistic.widest;
    widest = bins - statistic.narrowest;
  }
  const V share = starts.best_share();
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
