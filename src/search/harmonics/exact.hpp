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

  /// A change of frequency shifts each point along the signal's slope, by its time from the epoch
  /// at which the phase is best known. For a sinusoid this is √(6/N) σ / (π A T).
  EPICYCLE_INLINE void find_frequency_error(Fit& fit) const {
    const Curve& curve = task_.curve;
    V sums[3] = {};
    points_.each(0, curve.size, [&](const auto& point) {
      const Complex<V> z =
          phasor(phase_of(point.of(curve.time), splat<V>(frequency_), task_.derivative));
      const V time = point.of(curve.time) - curve.mean_time;
      V slope{};
      Complex<V> power = z;
      for (int h = 1; h <= fit.order; ++h, power = power * z) {
        slope += (power.re * fit.coefficient[2 * h - 1] - power.im * fit.coefficient[2 * h - 2]) *
                 (kTau * h);
      }
      const V information = point.weight(curve) * slope * slope;
      sums[0] += information;
      sums[1] += information * time;
      sums[2] += information * time * time;
    });
    const double first_moment = points_.total(sums[1]);
    const double information =
        points_.total(sums[2]) - first_moment * first_moment / points_.total(sums[0]);
    const int freedom =
        curve.size - curve.band_count - 2 * fit.order - (curve.trend == nullptr ? 1 : 2);
    points_.alone([&] {
      fit.frequency_error =
          freedom > 0 ? std::sqrt((1 - fit.power) / (freedom * information)) : kNaN;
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
