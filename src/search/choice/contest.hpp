// Fits a star's candidate frequencies, and those that the best of them suggest.
#pragma once

#include <optional>

#include "search/choice/model.hpp"
#include "search/choice/seeds.hpp"

namespace epicycle::periods {

inline constexpr double kSolarDay = 1;  ///< These three are frequencies.
inline constexpr double kYear = 1 / 365.2422;
inline constexpr double kSiderealDay = kSolarDay + kYear;

/// The lowest frequency among this one and its daily aliases.
inline double slowest_alias(double frequency) {
  return std::abs(std::remainder(frequency, kSiderealDay));
}

class Contest {
 public:
  Contest(Sample sample, const Range& range, const Seeds& seeds, const EclipseFinder& finder,
          Crew& crew);

  /// At distinct frequencies, best first.
  [[nodiscard]] const std::vector<Model>& models() const { return models_; }
  [[nodiscard]] const Sample& sample() const { return sample_; }
  [[nodiscard]] const Model& noise() const { return noise_; }

  /// See Nights::wander.
  [[nodiscard]] double wander() const { return wander_; }

  /// The best near a frequency, if one was fitted there.
  [[nodiscard]] const Model* at(double frequency) const;

  /// The same with odd cycles free to differ from even ones.
  [[nodiscard]] Model alternating(Model model) const;

  /// A chosen model with all the harmonics that it needs, if they were rationed. One that is left
  /// out pulls the frequency.
  [[nodiscard]] std::optional<Model> completed(const Model& rationed) const;

 private:
  void fit(Model& model, int rounds) const;
  void fit(const Sample& sample, Model& model, int rounds, double low, double high) const;
  [[nodiscard]] bool is_new(double frequency, std::vector<double>& tried, double width) const;
  void try_harmonics(double frequency);
  void try_eclipses(double frequency);
  void try_more_often(const Model& model, int times);
  void add_second_eclipse(Model model);
  void try_relatives(const Model& model);
  void allow_for_redundancy();
  void enter(Model model);

  Sample sample_;
  const Range& range_;
  const EclipseFinder& finder_;
  Crew& crew_;
  double wander_ = 1;
  Model noise_;
  std::vector<Model> models_;
  std::vector<double> tried_[3];  ///< With harmonics, with eclipses, and for their relatives.
};

}  // namespace epicycle::periods
