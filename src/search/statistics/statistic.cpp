#include "search/statistics/statistic.hpp"

#include <algorithm>

#include "runtime/require.hpp"

namespace epicycle::periods {
namespace {

using Kind = Statistic::Kind;

void require_within(const char* method, const char* name, int value, int least, int most) {
  require(value >= least && value <= most, method, ": ", name, " must be from ", least, " to ",
          most, ", not ", value);
}

Statistic harmonic(Kind kind, Treatment::Kind treatment, int terms, bool fit_mean) {
  Statistic statistic{};
  statistic.kind = kind;
  statistic.treatment.kind = treatment;
  statistic.terms = terms;
  statistic.fit_mean = fit_mean;
  return statistic;
}

Statistic flatten(const LombScargle& method) {
  require_within("LombScargle", "nterms", method.nterms, 1, kMostTerms);
  Statistic statistic = harmonic(
      method.bands == BandModel::shared ? Kind::lomb_scargle : Kind::independent_bands,
      method.fit_mean || method.center_data ? Treatment::Kind::centred : Treatment::Kind::raw,
      method.nterms, method.fit_mean);
  statistic.normalization = method.normalization;
  return statistic;
}

Statistic flatten(const FlexibleMultiband& method) {
  const char* name = "FlexibleMultiband";
  require_within(name, "nterms_band", method.nterms_band, 0, kMostTerms);
  require_within(name, "nterms_base", method.nterms_base, method.nterms_band > 0 ? 0 : 1,
                 kMostTerms);
  for (const double penalty : {method.reg_base, method.reg_band}) {
    require(penalty >= 0 && std::isfinite(penalty), name,
            ": reg_base and reg_band must be finite and not negative, not ", penalty);
  }
  Statistic statistic =
      harmonic(Kind::flexible_bands, Treatment::Kind::centred, method.nterms_base, true);
  statistic.band_terms = method.nterms_band;
  statistic.reg_base = method.reg_base;
  statistic.reg_band = method.reg_band;
  statistic.regularize_by_trace = method.regularize_by_trace;
  return statistic;
}

Statistic flatten(const MultiHarmonic& method) {
  require_within("MultiHarmonic", "max_harmonics", method.max_harmonics, 1, kMostTerms);
  return harmonic(Kind::multi_harmonic, Treatment::Kind::detrended, method.max_harmonics, true);
}

Statistic flatten(const Window& /*method*/) {
  return harmonic(Kind::lomb_scargle, Treatment::Kind::ones, 1, false);
}

Statistic binned(const char* name, Kind kind, int bins, int overlap) {
  require_within(name, "bins", bins, kind == Kind::matched_filter ? 3 : 2, kMostBins);
  require_within(name, "overlap", overlap, 1, bins - 1);
  Statistic statistic{};
  statistic.kind = kind;
  statistic.treatment = {Treatment::Kind::folded, 1, 1, kind == Kind::matched_filter ? bins : 0};
  statistic.bins = bins;
  statistic.overlap = overlap;
  return statistic;
}

template <class WithLevels>
Statistic levelled(const char* name, Kind kind, const WithLevels& method) {
  Statistic statistic = binned(name, kind, method.bins, method.overlap);
  require_within(name, "levels", method.levels, 2, kMostLevels);
  require_within(name, "level_overlap", method.level_overlap, 1, method.levels - 1);
  statistic.treatment.levels = method.levels;
  statistic.treatment.level_overlap = method.level_overlap;
  return statistic;
}

Statistic flatten(const AOV& method) {
  return binned("AOV", Kind::aov, method.bins, method.overlap);
}
Statistic flatten(const PDM& method) {
  return binned("PDM", Kind::pdm, method.bins, method.overlap);
}
Statistic flatten(const FPW& method) {
  return binned("FPW", Kind::fpw, method.bins, method.overlap);
}

Statistic flatten(const MatchedFilter& method) {
  return binned("MatchedFilter", Kind::matched_filter, method.bins, 1);
}

Statistic flatten(const ConditionalEntropy& method) {
  return levelled("ConditionalEntropy", Kind::entropy, method);
}

Statistic flatten(const Viterbi& method) {
  Statistic statistic = levelled("Viterbi", Kind::viterbi, method);
  require_within("Viterbi", "bandwidth", method.bandwidth, 0, kMostLevels);
  require_within("Viterbi", "margin", method.margin, 0, (method.levels - 2) / 2);
  statistic.bandwidth = method.bandwidth;
  statistic.margin = method.margin;
  return statistic;
}

Statistic flatten(const BLS& method) {
  require(method.durations.empty() && method.objective == BLS::Objective::snr &&
              method.oversample == 0 && method.detrend == 0,
          "BLS: with bins there are no durations, objective, oversample or detrend");
  Statistic statistic = binned("BLS", Kind::box, method.bins, 1);
  require(method.qmin > 0 && method.qmin <= method.qmax && method.qmax <= 1,
          "BLS: qmin and qmax must rise from above 0 to at most 1, not ", method.qmin, " and ",
          method.qmax);
  statistic.widest =
      std::min(method.bins - 1, static_cast<int>(std::ceil(method.qmax * method.bins)));
  statistic.narrowest =
      std::clamp(static_cast<int>(method.qmin * method.bins), 1, statistic.widest);
  return statistic;
}

Statistic flatten(const Auto& /*method*/) { throw std::logic_error("Auto is not one statistic"); }

}  // namespace

bool is_statistic(const Method& method) {
  const auto* boxes = std::get_if<BLS>(&method);
  return boxes != nullptr ? boxes->bins != 0 : !std::holds_alternative<Auto>(method);
}

std::vector<Statistic> statistics_of(std::span<const Method> methods) {
  std::vector<Statistic> statistics;
  for (const Method& method : methods) {
    if (!is_statistic(method)) continue;
    statistics.push_back(std::visit([](const auto& chosen) { return flatten(chosen); }, method));
  }
  // A statistic without levels takes the points in any order, so it can share a fold with one that
  // has them.
  for (Statistic& statistic : statistics) {
    if (!statistic.folds() || statistic.has_levels() || !can_use_packed_words(statistic)) continue;
    const auto partner = std::ranges::find_if(statistics, [&](const Statistic& other) {
      return other.has_levels() && can_use_packed_words(other) && other.bins == statistic.bins;
    });
    if (partner != statistics.end()) statistic.treatment = partner->treatment;
  }
  return statistics;
}

}  // namespace epicycle::periods
