// What candidates are compared by: a robust fit of one shape to all bands, and its evidence.
//
//   value = the band's offset + the band's gain · (trend + eclipses + alternation + harmonics) +
//   noise
//
// The noise follows Student's t, with a scale fitted for each band. So an outlier costs little, and
// the size of the error bars does not matter.
#pragma once

#include <algorithm>
#include <array>

#include "runtime/crew.hpp"
#include "runtime/host.hpp"
#include "search/choice/sample.hpp"

namespace epicycle::periods {

struct Model {
  static constexpr int kMostHarmonics = 8;
  static constexpr int kMostBesideEclipses = 2;
  static constexpr int kMostEclipses = 2;

  struct Eclipse {
    double phase;    ///< In turns from the middle of the baseline.
    double pointed;  ///< The depth of (1 - x²)², where x is the distance in half-widths...
    double blunt;    ///< ...and that of (1 - x⁴)².
  };

  struct Band {
    double offset;
    double gain;
    double noise;  ///< The scale of a residual times the root of its weight.
  };

  double frequency = 0;  ///< 0 for noise and the trend alone.
  std::array<double, 2> trend{};
  int harmonics = 0;
  std::array<Complex<double>, kMostHarmonics> harmonic{};  ///< Of the cosine and the sine.
  int eclipses = 0;
  std::array<Eclipse, kMostEclipses> eclipse{};
  double half_width = 0;  ///< In turns.
  /// Odd cycles may differ from even ones: by two odd harmonics of half the frequency, and in the
  /// first eclipse's depth.
  bool alternates = false;
  std::array<double, 5> alternation{};
  /// Over a few cycles, many harmonics could follow any wandering, and prove no period. So they
  /// are rationed until the period has been chosen.
  bool rationed = true;
  std::vector<Band> bands;  ///< Empty until it has been fitted.

  /// The logarithm of the chance of the data under this model, by Laplace's approximation. The
  /// frequency's prior is even in its logarithm, with a density of 1.
  double evidence = -kInfinity;
  double frequency_error = kNaN;
};

inline bool has_narrow_eclipse(const Model& model) {
  constexpr double kNarrow = 0.12;
  return model.eclipses > 0 && model.half_width < kNarrow;
}

inline int most_harmonics(const Model& model, double baseline) {
  constexpr double kCyclesPerHarmonic = 1.5;
  if (model.frequency == 0) return 0;
  const int limit = model.eclipses > 0 ? Model::kMostBesideEclipses : Model::kMostHarmonics;
  if (!model.rationed) return limit;
  const double ration =
      std::clamp<double>(model.frequency * baseline / kCyclesPerHarmonic, 1, limit);
  return std::max(static_cast<int>(ration), model.harmonics);
}

}  // namespace epicycle::periods

EPICYCLE_IN_EVERY_ISA(
    /// Improves the model by up to `rounds` steps, at frequencies from `low` to `high`.
    void exported_fit(const periods::Sample& sample, periods::Model& model, int rounds, double low,
                      double high, Crew& crew);
    /// The periodic part at that many even steps of a turn.
    std::vector<double> exported_cycle(const periods::Model& model, int steps);
    /// Σ factor · exp(2πi · frequency · time). The factors are laid out as the sample is.
    Complex<double> exported_phasor_sum(const periods::Sample& sample,
                                        const std::vector<double>& factors, double frequency);
    /// Laid out as the sample is.
    std::vector<double> exported_residuals(const periods::Sample& sample,
                                           const periods::Model& model))

namespace epicycle::periods {

/// The residuals over their noise, drawn in to `most`.
inline std::vector<double> pulls_of(const Sample& sample, const Model& model, double most) {
  std::vector<double> pulls = EPICYCLE_FOR_HOST_ISA(exported_residuals(sample, model));
  sample.each_point([&](std::size_t band, int place) {
    pulls[place] = std::clamp(
        pulls[place] * std::sqrt(sample.weight[place]) / model.bands[band].noise, -most, most);
  });
  return pulls;
}

}  // namespace epicycle::periods
