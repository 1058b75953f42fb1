// The frequencies that a choice starts from: the peaks of Lomb-Scargle with one harmonic and with
// several, and of a box search.
#pragma once

#include "search/boxes/scanner.hpp"
#include "search/choice/sample.hpp"

namespace epicycle::periods {

/// The frequencies that may be reported.
struct Range {
  explicit Range(const Axis& of);

  [[nodiscard]] bool allows(double frequency) const {
    return frequency >= low && frequency <= high && !axis.masked_between(frequency, frequency);
  }

  Axis axis;
  double low;
  double high;
};

struct Seeds {
  std::vector<double> harmonic;
  std::vector<double> eclipse;
};

/// For each star, searched as one batch. The stars are as Sample::tamed() leaves them.
std::vector<std::vector<double>> harmonic_seeds(const Setup& setup, std::span<const Star> stars,
                                                int harmonics, const Progress& progress);

class EclipseFinder {
 public:
  EclipseFinder(const Star& star, const Sample& sample, int gpu, Crew& crew);

  [[nodiscard]] std::vector<double> seeds(const Range& range) const;
  [[nodiscard]] Box box_at(double frequency) const { return scanner_.best_at(frequency); }

 private:
  double baseline_;
  BoxRule rule_;
  BoxScanner scanner_;
};

}  // namespace epicycle::periods
