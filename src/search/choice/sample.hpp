// A star, weighed so that no error bar and no band can rule a fit.
#pragma once

#include "search/stars/star.hpp"

namespace epicycle::periods {

struct Sample {
  /// Each band starts at a multiple of this, after blank points that have no weight.
  static constexpr int kAlignment = 8;

  struct Band {
    int begin;
    int size;
    double gain;     ///< A first guess at its amplitude, over the best sampled band's.
    double scatter;  ///< Robust, about its median.
  };

  explicit Sample(const Star& star);

  /// Calls visit(band, place) for each point, in the star's order.
  template <class Visit>
  void each_point(Visit visit) const {
    for (std::size_t band = 0; band < bands.size(); ++band) {
      for (int place = bands[band].begin; place < bands[band].begin + bands[band].size; ++place)
        visit(band, place);
    }
  }

  /// The star with every band at one amplitude, these weights, and no value beyond `reach` times
  /// its band's scatter.
  [[nodiscard]] Star tamed(const Star& star, double reach) const;

  std::vector<Band> bands;
  std::vector<double> time;  ///< From the middle.
  std::vector<double> value;
  std::vector<double> weight;
  /// How much of an independent measurement each point is: see redundancy.hpp.
  std::vector<double> share;
  int points;
  double baseline;
  double deviation;  ///< Of the values at a gain of 1: what a signal's amplitude is expected to be.
};

}  // namespace epicycle::periods
