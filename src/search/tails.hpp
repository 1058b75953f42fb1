// The chance that noise reaches a score, by formula (Baluev 2008, tables 1 and 2).
#pragma once

#include <optional>

#include "search/task.hpp"

namespace epicycle::periods {

class Tails {
 public:
  /// For a search of the task's whole axis, at that many derivatives. The formulas hold only for
  /// one shared sinusoid with the mean removed.
  static std::optional<Tails> of(const Task& task, std::size_t derivatives);

  static bool hold_for(const Statistic& statistic);

  // Scores are as reported.
  [[nodiscard]] double baluev(double score) const;
  [[nodiscard]] double davies(double score) const;
  [[nodiscard]] double naive(double score) const;

 private:
  /// The chance at one frequency.
  [[nodiscard]] double single(double score) const;
  /// The expected number of times that the spectrum rises through the score.
  [[nodiscard]] double crossings(double score) const;

  Normalization normalization_ = Normalization::standard;
  double null_freedom_ = 0;
  double fit_freedom_ = 0;
  double widths_ = 0;    ///< Bandwidth times baseline.
  double rescaled_ = 0;  ///< Baluev's W, times his γ.
};

}  // namespace epicycle::periods
