// Points of one night share whatever a model lacks, and so do those of one cycle of a star that
// wanders. Counted as independent, they would pay for any model that can follow them.
#pragma once

#include "search/choice/sample.hpp"

namespace epicycle::periods {

/// Pulls are residuals over their noise, laid out as the sample is.
class Nights {
 public:
  explicit Nights(const Sample& sample);

  /// How many runs of close points there are.
  [[nodiscard]] int groups() const;

  /// The correlation between a point's pull and those of its close neighbours in time.
  [[nodiscard]] double agreement(std::span<const double> pulls) const;

  /// Sample::share, for that correlation.
  [[nodiscard]] std::vector<double> shares(double agreement) const;

  /// By what factor slow variations in the pulls cut the worth of points with these shares.
  [[nodiscard]] double wander(std::span<const double> pulls, std::span<const double> shares) const;

 private:
  struct Entry {
    double time;
    int place;
    int begin;  ///< Its neighbours, and itself.
    int end;
  };

  std::size_t places_;
  std::vector<Entry> entries_;  ///< In order of time.
};

}  // namespace epicycle::periods
