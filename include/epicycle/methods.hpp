// The statistics that a search can rank periods by.
#pragma once

#include <cstdint>
#include <variant>
#include <vector>

namespace epicycle {

/// With χ₀² the residual of the model without the signal and χ² the residual with it.
enum class Normalization : std::uint8_t {
  standard,  ///< 1 - χ²/χ₀²
  model,     ///< χ₀²/χ² - 1
  log,       ///< ln(χ₀²/χ²)
  psd,       ///< (χ₀² - χ²)/2
};

inline constexpr int kMostTerms = 10;

/// How a signal is fitted to several bands. Each band always has its own mean.
enum class BandModel : std::uint8_t {
  shared,       ///< One signal for all.
  independent,  ///< A signal of its own for each, at the same frequency.
};

/// The weighted least-squares fit of `nterms` harmonics (Lomb 1976; Scargle 1982; Zechmeister and
/// Kürster 2009), with the power that Astropy defines.
struct LombScargle {
  int nterms = 1;
  bool fit_mean = true;  ///< Fit the mean along with the signal, at every frequency.
  Normalization normalization = Normalization::standard;
  bool center_data = true;  ///< Subtract the weighted mean first. `fit_mean` implies it.
  BandModel bands = BandModel::shared;
};

/// A signal shared by all bands plus a penalised one for each (VanderPlas and Ivezić 2015), as in
/// Astropy's "flexible" multiband periodogram.
struct FlexibleMultiband {
  int nterms_base = 1;
  int nterms_band = 1;
  double reg_base = 0;
  double reg_band = 1e-6;
  bool regularize_by_trace = true;
};

/// The drop in χ² from adding k harmonics to a straight line, less the penalty 2k ln N, at the best
/// k up to `max_harmonics`. It is 0 where no k pays for itself.
struct MultiHarmonic {
  int max_harmonics = 5;
};

/// The window function: the power of a constant signal, with no mean removed or fitted.
struct Window {};

inline constexpr int kMostBins = 256;
inline constexpr int kMostLevels = 32;

// The rest fold the curve into `bins` equal bins of phase, counted from its first point. With an
// `overlap` of e, a point also counts in the e - 1 bins after its own. If there are several bands,
// each is first centred and scaled to unit variance.

/// Analysis of variance (Schwarzenberg-Czerny 1989): the F statistic of the bins' means.
/// Unweighted.
struct AOV {
  int bins = 10;
  int overlap = 1;
};

/// The entropy, in nats, of a value's level given its phase bin (Graham et al. 2013). The best
/// period has the lowest. Unweighted.
struct ConditionalEntropy {
  int bins = 10;
  int levels = 10;  ///< Equal steps from the least value to the greatest.
  int overlap = 1;
  int level_overlap = 1;
};

/// Half the drop in χ² from fitting a constant to each bin (Finkbeiner, Prince and Whitebook 2025).
struct FPW {
  int bins = 10;
  int overlap = 1;
};

/// Phase dispersion minimisation (Stellingwerf 1978): the variance within the filled bins over the
/// whole variance. The best period has the lowest. Unweighted.
struct PDM {
  int bins = 10;
  int overlap = 1;
};

/// How well the bins' weighted means correlate with the best of a set of sinusoidal, sawtooth and
/// eclipsing shapes, times the share of the variance they explain and the share of bins filled.
struct MatchedFilter {
  int bins = 20;
};

/// How closely the points keep to the likeliest closed path through the histogram of phase and
/// level, from 0 for evenly scattered points to 1. Unweighted.
struct Viterbi {
  int bins = 20;
  int levels = 20;
  int bandwidth = 2;  ///< The most levels that the path may move from one bin to the next.
  int margin = 1;     ///< Points within this many levels of the path count as on it.
  int overlap = 1;
  int level_overlap = 1;
};

/// Box least squares (Kovács, Zucker and Mazeh 2002): the best dip of any phase and duration. Which
/// way is down follows from Curves::scale.
struct BLS {
  /// As Astropy defines them.
  enum class Objective : std::uint8_t {
    snr,         ///< The depth over its error: the root of the drop in χ².
    likelihood,  ///< The depth squared, times half the weight inside the box.
  };

  /// In units of time. By default they follow the period, around that of a transit of the Sun.
  std::vector<double> durations;
  Objective objective = Objective::snr;
  int oversample = 0;  ///< Bins to the shortest duration. 0 means 10 with `durations`, and else 3.
  double detrend = 0;  ///< If set, a robust running line over this much time is removed first.

  /// If set, in place of all the above: a run of `qmin` to `qmax` of this many bins of phase,
  /// either up or down. The score is s² / (r (1 - r)), for the run's share r of the weight and its
  /// weighted sum s about the mean.
  int bins = 0;
  double qmin = 0.01;
  double qmax = 0.5;
};

/// The best period by every means. It gathers candidates from several statistics, adds their
/// aliases and multiples, and compares robust fits. The score is the natural logarithm of the odds
/// against noise. For an eclipsing binary it gives the orbit. Times must be in days.
struct Auto {
  /// Above 1, each significant signal is subtracted, and the next is sought in what remains.
  int signals = 1;
};

using Method = std::variant<LombScargle, FlexibleMultiband, MultiHarmonic, Window, AOV,
                            ConditionalEntropy, FPW, PDM, MatchedFilter, Viterbi, BLS, Auto>;

/// Throws std::invalid_argument if a search would refuse this method.
void check(const Method& method);

}  // namespace epicycle
