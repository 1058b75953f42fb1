#pragma once

#include "search/statistics/variance.hpp"

namespace epicycle::periods {

inline constexpr int kTemplates = 14;

template <class Histogram>
EPICYCLE_INLINE auto matched_filter(const Histogram& histogram, const Statistic& statistic,
                                    const double* templates) {
  using V = typename Histogram::Real;
  constexpr double kFewestFilled = 3;
  constexpr double kFlat = 1e-24;  // A profile's variance that is only rounding.
  const int bins = statistic.bins;

  // The values are centred, so an empty bin stands at the mean.
  const auto profile = histogram.workspace();
  V total{};
  V squares{};
  histogram.template each_bin<kWeights, kProducts>(1, [&](int bin, const V& weight, const V& sum) {
    profile[bin] = sum / larger(weight, splat<V>(std::numeric_limits<double>::min()));
    total += profile[bin];
  });
  for (int bin = 0; bin < bins; ++bin) {
    profile[bin] -= total / static_cast<double>(bins);
    squares += profile[bin] * profile[bin];
  }

  V best{};
  for (int shift = 0; shift < bins; ++shift) {
    V products[kTemplates] = {};
    for (int bin = 0; bin < bins; ++bin) {
      const double* shapes = templates + (shift + bin) * kTemplates;
      EPICYCLE_UNROLL
      for (int shape = 0; shape < kTemplates; ++shape)
        products[shape] += profile[bin] * shapes[shape];
    }
    for (const V& product : products) best = larger(best, product);
  }
  const V correlation = best / square_root(larger(squares, splat<V>(kFlat)));
  const auto [share, filled] = explained_by_bins<kWeights, kProducts>(histogram, statistic);
  return filled >= kFewestFilled ? correlation * share.score * filled / static_cast<double>(bins)
                                 : V{};
}

}  // namespace epicycle::periods
