// Fits a Model by reweighted Gauss-Newton steps. Each term has a normal prior, which keeps a fit
// tame across gaps in phase, and sets what the term must pay in evidence.
#include <cmath>
#include <numeric>

#include "search/cpu/model_sums.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

using periods::Model;
using periods::Sample;

constexpr int kMost = TermPlaces::kMost;
constexpr double kRootTau = 2.5066282746310002;

class Fitter {
 public:
  Fitter(const Sample& sample, Model& model, double low, double high, Crew& crew)
      : sample_(sample),
        stretches_(crew),
        best_(model),
        model_(model),
        low_(low),
        high_(high),
        independent_(std::reduce(sample.share.begin(), sample.share.end())),
        sums_(std::min(sample.bands.size(), kMostBandsHeld)) {
    if (!model_.bands.empty()) return;
    for (const Sample::Band& band : sample.bands) {
      const double* weight = &sample.weight[band.begin];
      model_.bands.push_back(
          {0, band.gain,
           band.scatter * std::sqrt(std::reduce(weight, weight + band.size) / band.size)});
    }
    slack_ = 1;
  }

  void run(int rounds) {
    constexpr double kSettled = 0.1;
    constexpr int kSpareHarmonics = 3;
    const bool fresh = slack_ > 0;
    const int most = most_harmonics(model_, sample_.baseline);
    best_.evidence = -kInfinity;
    for (int round = 0; round <= rounds; ++round, slack_ /= 2) {
      const TermPlaces places(model_, std::min(model_.harmonics + kSpareHarmonics, most));
      set_terms(places);
      const double log_likelihood = gather(places);
      factor(places.count);
      weigh(places, log_likelihood);
      const bool settled = std::abs(model_.evidence - best_.evidence) < kSettled;
      if ((round > 0 || !fresh) && model_.evidence > best_.evidence) best_ = model_;
      if (settled || round == rounds) return;
      step(places);
    }
  }

 private:
  static constexpr std::size_t kMostBandsHeld = 16;

  /// A linear term's coefficient, or null for a step in a parameter; and its prior's deviation.
  struct Term {
    double* coefficient;
    double prior;
  };

  void set_terms(const TermPlaces& places) {
    constexpr double kAlternation = 0.15;
    constexpr double kWidthStep = 0.3;
    const double size = sample_.deviation;
    for (const int k : {0, 1}) terms_[TermPlaces::kTrend + k] = {&model_.trend[k], size};
    if (model_.frequency == 0) return;
    terms_[TermPlaces::kFrequency] = {
        nullptr, (model_.eclipses > 0 ? model_.half_width : 0.25) / sample_.baseline};
    const double depth =
        std::max(3 * size, std::abs(model_.eclipse[0].pointed + model_.eclipse[0].blunt));
    for (int k = 0; k < model_.eclipses; ++k) {
      Term* own = &terms_[places.eclipses + TermPlaces::kPerEclipse * k];
      own[0] = {&model_.eclipse[k].pointed, depth};
      own[1] = {&model_.eclipse[k].blunt, depth / 2};
      own[2] = {nullptr, model_.half_width / 2};
      terms_[places.width] = {nullptr, kWidthStep};
    }
    for (int k = 0; places.alternation + k < places.harmonics; ++k) {
      // Beside a narrow eclipse, spots could pass for a difference between cycles.
      const double smooth = has_narrow_eclipse(model_) ? 1e-6 * size : size;
      terms_[places.alternation + k] = {&model_.alternation[k],
                                        kAlternation * (k == 4  ? depth
                                                        : k < 2 ? smooth
                                                                : smooth / 2)};
    }
    for (int k = 0; places.harmonics + 2 * k < places.count; ++k) {
      const double prior = size / ((k + 1) * std::sqrt(std::max(k, 1)));
      terms_[places.harmonics + 2 * k] = {&model_.harmonic[k].re, prior};
      terms_[places.harmonics + 2 * k + 1] = {&model_.harmonic[k].im, prior};
    }
  }

  /// Further bands' sums are found twice rather than held.
  const BandSums& sums_of(std::size_t band, const TermPlaces& places, bool again) {
    BandSums& sums = sums_[std::min(band, sums_.size() - 1)];
    if (!again || (band + 1 >= sums_.size() && sample_.bands.size() > sums_.size()))
      sum_band(sample_, band, model_, places, slack_, stretches_, sums);
    return sums;
  }

  /// The normal equations, in units of the priors. Returns the logarithm of the likelihood.
  double gather(const TermPlaces& places) {
    const int count = places.count;
    for (int a = 0; a <= count; ++a) std::fill_n(lower_[a], a + 1, 0.0);
    double log_likelihood = squares_ = trust_ = 0;
    for (std::size_t band = 0; band < sample_.bands.size(); ++band) {
      const BandSums& sums = sums_of(band, places, false);
      const auto& [offset, gain, noise] = model_.bands[band];
      for (int a = 0; a <= count; ++a) {
        const double scale = gain / (noise * noise) * (a < count ? gain * terms_[a].prior : 1);
        for (int b = 0; b <= a && b < count; ++b)
          lower_[a][b] += scale * terms_[b].prior * sums.centred(a, b, count + 1);
      }
      log_likelihood += sums.log_likelihood;
      squares_ += sums.squares;
      trust_ += sums.trust;
    }
    return log_likelihood;
  }

  /// Cholesky's, with the priors. The last row becomes each column's part in the data, in
  /// deviations.
  void factor(int count) {
    for (int b = 0; b < count; ++b) {
      for (int a = b; a <= count; ++a) {
        double rest = lower_[a][b];
        for (int k = 0; k < b; ++k) rest -= lower_[a][k] * lower_[b][k];
        lower_[a][b] = a == b ? std::sqrt(1 + std::max(rest, 0.0)) : rest / lower_[b][b];
      }
    }
  }

  void weigh(const TermPlaces& places, double log_likelihood) {
    double cost = 0;
    const int used = places.harmonics + 2 * model_.harmonics;
    for (int a = 0; a < used; ++a) {
      cost += std::log(lower_[a][a]);
      if (terms_[a].coefficient != nullptr)
        cost += std::pow(*terms_[a].coefficient / terms_[a].prior, 2) / 2;
    }
    model_.evidence = log_likelihood - cost;
    if (model_.frequency == 0) return;
    // So far the frequency and the eclipses have paid only for their places within a step's reach.
    const double reach = terms_[TermPlaces::kFrequency].prior;
    model_.evidence += std::log(kRootTau * reach / model_.frequency);
    if (model_.eclipses > 0)
      model_.evidence += model_.eclipses * std::log(model_.half_width / 2 * kRootTau / 2);
    model_.frequency_error = reach * deviation_of(TermPlaces::kFrequency, used);
  }

  /// Of one term, in units of its prior, when the others of the first `count` are unknown too.
  [[nodiscard]] double deviation_of(int term, int count) const {
    // Reweighted equations take their weights for known, and so overstate what the points tell. By
    // Huber's sandwich formula this factor is 1.27 for normal noise, and 1.18 for Student's.
    constexpr double kForReweighting = 1.25;
    double column[kMost];
    double variance = 0;
    for (int a = term; a < count; ++a) {
      double rest = a == term ? 1 : 0;
      for (int b = term; b < a; ++b) rest -= lower_[a][b] * column[b];
      column[a] = rest / lower_[a][a];
      variance += column[a] * column[a];
    }
    return kForReweighting * std::sqrt(variance);
  }

  /// How many columns pay for themselves.
  [[nodiscard]] int columns_to_keep(const TermPlaces& places) const {
    const int fewest = places.harmonics + (model_.frequency > 0 && model_.eclipses == 0 ? 2 : 0);
    int kept = fewest;
    double gain = 0;
    for (int a = fewest; a < places.count; ++a) {
      gain += std::pow(lower_[places.count][a], 2) / 2 - std::log(lower_[a][a]);
      if ((a - fewest) % 2 == 0 || gain <= 0) continue;
      kept = a + 1;
      gain = 0;
    }
    return kept;
  }

  void step(const TermPlaces& places) {
    const int kept = columns_to_keep(places);
    double solution[kMost] = {};
    double parameters = 0;
    for (int a = kept - 1; a >= 0; --a) {
      double rest = lower_[places.count][a];
      for (int b = a + 1; b < kept; ++b) rest -= lower_[b][a] * solution[b];
      solution[a] = rest / lower_[a][a];
      parameters += 1 - 1 / (lower_[a][a] * lower_[a][a]);
    }
    for (int a = 0; a < kept; ++a)
      solution[a] =
          terms_[a].prior *
          (terms_[a].coefficient != nullptr ? solution[a] : std::clamp(solution[a], -1.0, 1.0));
    std::vector<Model::Band> bands(sample_.bands.size());
    for (std::size_t band = 0; band < bands.size(); ++band)
      bands[band] = refitted(band, places, solution, parameters);
    model_.bands = std::move(bands);
    for (int a = 0; a < places.count; ++a) {
      if (terms_[a].coefficient != nullptr) *terms_[a].coefficient = solution[a];
    }
    if (model_.frequency == 0) return;
    model_.harmonics = (kept - places.harmonics) / 2;
    model_.frequency = std::clamp(model_.frequency + solution[TermPlaces::kFrequency],
                                  std::max(low_, model_.frequency / 2), high_);
    for (int k = 0; k < model_.eclipses; ++k)
      model_.eclipse[k].phase += solution[places.eclipses + TermPlaces::kPerEclipse * k + 2];
    // An eclipse that is seen only a few times must be narrow to be told from a slow change.
    const double widest = std::min(0.25, model_.frequency * sample_.baseline / 100);
    if (model_.eclipses > 0)
      model_.half_width = std::min(model_.half_width * std::exp(solution[places.width]), widest);
  }

  /// A band with few points keeps near its first gain, and near the others' noise.
  Model::Band refitted(std::size_t band, const TermPlaces& places, const double* solution,
                       double parameters) {
    constexpr double kGainPrior = 0.3;
    constexpr double kPooledPoints = 10;
    constexpr double kLeastSpare = 0.1;
    constexpr double kLeastNoise = 0.01;
    const BandSums& sums = sums_of(band, places, true);
    const int value = places.count;
    const int one = value + 1;
    double along = 0;
    double length = 0;
    double mean = 0;
    for (int a = 0; a < value; ++a) {
      if (solution[a] == 0) continue;
      along += solution[a] * sums.centred(value, a, one);
      mean += solution[a] * sums.product[one][a];
      for (int b = 0; b <= a; ++b)
        length += (a == b ? 1 : 2) * solution[a] * solution[b] * sums.centred(a, b, one);
    }
    const double guess = sample_.bands[band].gain;
    const double pull = std::pow(model_.bands[band].noise / (kGainPrior * guess), 2);
    const double gain =
        sample_.bands.size() == 1 ? guess : std::max((along + pull * guess) / (length + pull), 0.0);
    const double squares =
        std::max(sums.centred(value, value, one) - 2 * gain * along + gain * gain * length, 0.0);
    const double spare = std::max(1 - (parameters + 1) / independent_, kLeastSpare);
    const double pooled = sample_.bands.size() == 1 ? 0 : kPooledPoints;
    const double variance = (squares + pooled * squares_ / trust_) / (sums.trust + pooled) / spare;
    return {(sums.product[one][value] - gain * mean) / sums.product[one][one], gain,
            std::max(std::sqrt(variance), kLeastNoise)};
  }

  const Sample& sample_;
  periods::Stretches stretches_;
  Model& best_;
  Model model_;
  double low_;
  double high_;
  double independent_;
  double slack_ = 0;
  std::vector<BandSums> sums_;
  double squares_ = 0;
  double trust_ = 0;
  Term terms_[kMost];
  double lower_[kMost + 1][kMost + 1];
};

}  // namespace

void exported_fit(const Sample& sample, Model& model, int rounds, double low, double high,
                  Crew& crew) {
  Fitter(sample, model, low, high, crew).run(rounds);
}

}  // namespace epicycle::EPICYCLE_ISA
