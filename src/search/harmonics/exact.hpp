// A harmonic model at one frequency in float64: its score, and the fitted signal.
#pragma once

#include "search/harmonics/models.hpp"
#include "search/harmonics/orthogonal.hpp"

namespace epicycle::periods {

/// A shared signal in the caller's units, as in FourierFit.
struct Fit {
  int order;  ///< -1 if the fit is singular.
  double power;
  double offset;
  double slope;
  double frequency_error;
  double coefficient[2 * kMostTerms];  ///< Of cos φ, sin φ, cos 2φ, ...
};

/// The working memory of an ExactHarmonics.
EPICYCLE_INLINE std::size_t exact_harmonics_bytes(const Task& task) {
  const int cells = larger(model_cells(task.statistic),
                           Triangle<EveryPoint<double>>::cells_for(design_columns(task.statistic)));
  return (SeriesPlan(task).table_size() + 1 + ceil_div(cells, 2)) * sizeof(Complex<double>);
}

template <class Points>
class ExactHarmonics {
  using V = typename Points::Value;
  using Table = Complex<double>*;
  using Model = HarmonicModel<double, 0, Table, double*>;

 public:
  /// The whole team shares `memory`.
  EPICYCLE_INLINE ExactHarmonics(const Points& points, const Task& task, double frequency,
                                 void* memory)
      : points_(points),
        task_(task),
        frequency_(frequency),
        shared_(*static_cast<Estimate<double>*>(memory)),
        table_(static_cast<Table>(memory) + 1),
        cells_(reinterpret_cast<double*>(table_ + SeriesPlan(task).table_size())),
        model_(task, table_, cells_, direct_sum_error(task)) {
    sum_directly(points, task, splat<V>(frequency), table_);
  }

  [[nodiscard]] EPICYCLE_INLINE Exact score() const {
    constexpr double kGoodEnough = 1e-10;
    points_.alone([&] { shared_ = model_.estimate(); });
    const Estimate<double> quick = shared_;
    if (quick.error <= kGoodEnough) return {quick.score, false};
    const Exact careful = OrthogonalFit<Points>(points_, task_, frequency_, table_, cells_).score();
    return {smaller(careful.score, 1.0), careful.fragile};
  }

  /// For a model with a shared signal.
  EPICYCLE_INLINE void describe(Fit& fit) const {
    points_.alone([&] { solve(fit); });
    if (fit.order > 0) find_frequency_error(fit);
    points_.alone([&] {
      for (double& coefficient : fit.coefficient) coefficient *= task_.curve.removed.scale;
    });
  }

 private:
  /// Leaves the coefficients in the curve's own scale.
  EPICYCLE_INLINE void solve(Fit& fit) const {
    constexpr double kTrusted = 1e-4;
    const Curve& curve = task_.curve;
    const bool by_bic = task_.statistic.kind == Statistic::Kind::multi_harmonic;
    const int most = by_bic ? affordable_harmonics(task_) : task_.statistic.terms;
    auto equations = model_.assemble(0);
    fit = {by_bic ? 0 : -1, 0, 0, 0, kNaN, {}};
    double best = 0;
    for (int order = 1; order <= most; ++order) {
      equations.factor_row(2 * order - 2);
      equations.factor_row(2 * order - 1);
      const Estimate<double> power = model_.bounded(equations, 2 * order);
      const double score = by_bic          ? power.score - harmonic_penalty(curve, order)
                           : order == most ? 1
                                           : 0;
      if (!(power.error < kTrusted && score > best)) continue;
      best = score;
      fit.order = order;
      fit.power = smaller(power.score, 1.0);
      for (int i = 0; i < 2 * order; ++i) fit.coefficient[i] = equations.solution(i);
    }

    // The signal has a mean and a trend of its own, which the line must give back.
    const SeriesPlan plan(task_);
    const auto along = [&](int first) {
      double sum = 0;
      for (int i = 0; i < 2 * fit.order; ++i)
        sum +=
            fit.coefficient[i] * HarmonicSums<double, Table>{table_, first, 0}.with_column(i + 1);
      return sum * curve.removed.scale;
    };
    if (by_bic) fit.slope = curve.removed.slope - along(plan.trend_at()) / curve.removed.time_scale;
    fit.offset = curve.removed.mean - fit.slope * curve.mean_time -
                 (task_.statistic.fit_mean ? along(plan.weights_at(0)) : 0);
  }

  /// Weighted sums of the signal's derivative by the frequency: with itself, and with the fit's
  /// columns. The offsets and the trend are projected out.
  struct Sensitivity {
    double squares;
    double along[2 * kMostTerms];
  };

  [[nodiscard]] EPICYCLE_INLINE Sensitivity sensitivity_of(const Fit& fit) const {
    const Curve& curve = task_.curve;
    const SeriesPlan plan(task_);
    const int columns = 2 * fit.order;
    Sensitivity total{};
    const auto project_out = [&](const V& terms, int first, double weight) {
      const double sum = points_.total(terms);
      total.squares -= sum * sum / weight;
      for (int i = 0; i < columns; ++i)
        total.along[i] -=
            sum / weight * HarmonicSums<double, Table>{table_, first, 0}.with_column(i + 1);
    };
    V squares{};
    V along_trend{};
    V along[2 * kMostTerms];
    for (int i = 0; i < columns; ++i) along[i] = V{};
    for (int band = 0; band < curve.band_count; ++band) {
      V along_offset{};
      points_.each(curve.band_begin(band), curve.bands[band].end, [&](const auto& point) {
        V row[2 * kMostTerms];
        write_harmonics(task_, frequency_, point, row, columns);
        V slope{};
        for (int i = 0; i < columns; i += 2)
          slope += (row[i] * fit.coefficient[i + 1] - row[i + 1] * fit.coefficient[i]) *
                   (kTau / 2 * (i + 2));
        const V derivative = slope * (point.of(curve.time) - curve.mean_time);
        const V weighted = point.weight(curve) * derivative;
        squares += weighted * derivative;
        along_offset += weighted;
        if (curve.trend != nullptr) along_trend += weighted * point.of(curve.trend);
        for (int i = 0; i < columns; ++i) along[i] += weighted * row[i];
      });
      if (task_.statistic.fit_mean)
        project_out(along_offset, plan.offset_at(band), curve.bands[band].weight);
    }
    if (curve.trend != nullptr) project_out(along_trend, plan.trend_at(), 1);
    total.squares += points_.total(squares);
    for (int i = 0; i < columns; ++i) total.along[i] += points_.total(along[i]);
    return total;
  }

  /// Only the part of a change of frequency that no other parameter can mimic is measured. For a
  /// sinusoid over many cycles this is √(6/N) σ / (π A T).
  EPICYCLE_INLINE void find_frequency_error(Fit& fit) const {
    const Curve& curve = task_.curve;
    const int columns = 2 * fit.order;
    const int freedom = curve.size - curve.band_count - columns - (curve.trend == nullptr ? 1 : 2);
    if (freedom <= 0) return;
    const Sensitivity sensitivity = sensitivity_of(fit);
    points_.alone([&] {
      auto equations = model_.assemble(0);
      for (int i = 0; i < columns; ++i) {
        equations.right(i) = sensitivity.along[i];
        equations.factor_row(i);
      }
      const double mimicked = model_.bounded(equations, columns).score;
      const double information = larger(sensitivity.squares - mimicked, 0.0);
      fit.frequency_error = std::sqrt((1 - fit.power) / (freedom * information));
    });
  }

  const Points& points_;
  const Task& task_;
  double frequency_;
  Estimate<double>& shared_;
  Table table_;
  double* cells_;
  Model model_;
};

}  // namespace epicycle::periods
