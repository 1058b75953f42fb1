// From a trial's table of sums (series.hpp) to its score, for each model.
#pragma once

#include "search/column.hpp"
#include "search/harmonics/normal_equations.hpp"
#include "search/harmonics/series.hpp"

namespace epicycle::periods {

/// The working memory that a model needs for one trial, in values.
EPICYCLE_INLINE int model_cells(const Statistic& statistic) {
  using Equations = NormalEquations<double, double*>;
  if (statistic.kind != Statistic::Kind::flexible_bands)
    return Equations::cells_for(2 * statistic.terms);
  const int shared = 2 * statistic.terms + 1;
  return Equations::cells_for(shared) + Equations::cells_for(shared + 2 * statistic.band_terms + 1);
}

/// MultiHarmonic's penalty for k harmonics, as a share of the straight line's χ².
EPICYCLE_INLINE double harmonic_penalty(const Curve& curve, int harmonics) {
  return 2 * harmonics * std::log(static_cast<double>(curve.size)) / curve.chi2;
}

/// What the flexible model's reg_base and reg_band are multiplied by.
EPICYCLE_INLINE double penalty_unit(const Task& task) {
  const Statistic& statistic = task.statistic;
  // With weights that sum to 1, a constant adds 1 to the trace and so does each harmonic.
  if (statistic.regularize_by_trace) return 2 + statistic.terms + statistic.band_terms;
  return task.curve.removed.scale * task.curve.removed.scale / task.curve.chi2;
}

/// The most harmonics that leave MultiHarmonic's fit a residual.
EPICYCLE_INLINE int affordable_harmonics(const Task& task) {
  return smaller(task.statistic.terms, (task.curve.size - task.curve.band_count - 2) / 2);
}

/// Whether a band has so few points that its own signal fits them at any frequency.
EPICYCLE_INLINE bool fits_exactly(const Task& task, int band) {
  const Curve& curve = task.curve;
  const int parameters = 2 * task.statistic.terms + (task.statistic.fit_mean ? 1 : 0);
  return !curve.bands[band].repeats && curve.bands[band].end - curve.band_begin(band) <= parameters;
}

/// `Terms` fixes the number of harmonics, so that the equations can stay in registers, or is 0.
/// No sum in the table is off by more than `epsilon` times the magnitudes that it sums.
template <class V, int Terms, class Table, class Cells>
class HarmonicModel {
  using T = Scalar<V>;
  using Sums = HarmonicSums<V, Table>;

 public:
  using Equations = NormalEquations<V, Cells, 2 * Terms>;

  EPICYCLE_INLINE HarmonicModel(const Task& task, const Table& table, Cells cells, const V& epsilon)
      : task_(task), plan_(task), table_(table), cells_(cells), epsilon_(epsilon) {}

  [[nodiscard]] EPICYCLE_INLINE Estimate<V> estimate() const {
    const auto kind = task_.statistic.kind;
    if constexpr (Terms == 0) {
      if (kind == Statistic::Kind::flexible_bands) return flexible();
      if (kind == Statistic::Kind::multi_harmonic) return best_order();
    }
    Estimate<V> total{};
    EPICYCLE_ROLLED
    for (int band = 0; band < (plan_.by_band() ? task_.curve.band_count : 1); ++band) {
      const Estimate<V> part = of_signal(band);
      total = {total.score + part.score, total.error + part.error};
    }
    return total;
  }

  /// What one band's own signal explains or, with `band` 0, the shared signal.
  [[nodiscard]] EPICYCLE_INLINE Estimate<V> of_signal(int band) const {
    const auto [weight, variance] = shares_of(band);
    if (plan_.by_band() && (variance == 0 || fits_exactly(task_, band)))
      return {splat<V>(variance), V{}};
    Equations equations = assemble(band);
    each_column(columns(), [&](int i) { equations.factor_row(i); });
    return at_most(bounded(equations, columns(), weight, variance), variance);
  }

  /// The equations of a signal's columns, with the offsets and the trend projected out.
  [[nodiscard]] EPICYCLE_INLINE Equations assemble(int band) const {
    const Curve& curve = task_.curve;
    const Equations equations(cells_, columns());
    const Sums weights{table_, plan_.weights_at(band), shares_of(band).weight};
    const Sums values{table_, plan_.values_at(band), 0};
    each_column(columns(), [&](int i) {
      equations.right(i) = values.with_column(i + 1);
      each_column(i + 1,
                  [&](int j) { equations.matrix(i, j) = weights.between_columns(i + 1, j + 1); });
    });
    const int end = !task_.statistic.fit_mean ? 0 : plan_.by_band() ? band + 1 : curve.band_count;
    EPICYCLE_ROLLED
    for (int offset = band; offset < end; ++offset) {
      project_out(equations, plan_.offset_at(offset),
                  reciprocal(static_cast<T>(curve.bands[offset].weight)));
    }
    if (Terms == 0 && curve.trend != nullptr) project_out(equations, plan_.trend_at(), 1);
    return equations;
  }

  /// The allowance keeps a light band's bound above a GPU's fixed-point rounding.
  [[nodiscard]] EPICYCLE_INLINE Estimate<V> bounded(const Equations& equations, int rows,
                                                    T weight = 1, T variance = 1) const {
    constexpr T kAllowance = 1e-3;
    return equations.estimate(
        rows, epsilon_ * (weight + kAllowance),
        epsilon_ * square_root((weight + kAllowance) * (variance + kAllowance)));
  }

 private:
  struct Shares {
    T weight;
    T variance;
  };

  [[nodiscard]] EPICYCLE_INLINE int columns() const {
    return 2 * (Terms > 0 ? Terms : task_.statistic.terms);
  }

  template <class Body>
  EPICYCLE_INLINE static void each_column(int count, Body body) {
    each_index<2 * Terms>(0, count, body);
  }

  [[nodiscard]] EPICYCLE_INLINE Shares shares_of(int band) const {
    if (!plan_.by_band()) return {1, 1};
    return {static_cast<T>(task_.curve.bands[band].weight),
            static_cast<T>(task_.curve.bands[band].variance)};
  }

  /// However doubtful a fit, it explains between none and all of the variance that it was given.
  EPICYCLE_INLINE static Estimate<V> at_most(const Estimate<V>& fit, T variance) {
    return {fit.error < variance ? clamped(fit.score, 0, variance) : V{},
            fit.error < variance ? fit.error : splat<V>(variance * T{1.0001})};
  }

  EPICYCLE_INLINE void project_out(const Equations& equations, int first, T inverse_weight) const {
    const Sums sums{table_, first, 0};
    each_column(columns(), [&](int i) {
      const V mean = sums.with_column(i + 1) * inverse_weight;
      each_column(i + 1, [&](int j) { equations.matrix(i, j) -= mean * sums.with_column(j + 1); });
    });
  }

  [[nodiscard]] EPICYCLE_INLINE Estimate<V> best_order() const {
    Equations equations = assemble(0);
    V score{};
    V lower{};
    V upper{};
    for (int order = 1; order <= affordable_harmonics(task_); ++order) {
      equations.factor_row(2 * order - 2);
      equations.factor_row(2 * order - 1);
      // The trend is one more direction that errors come through.
      const Estimate<V> fit = at_most(bounded(equations, 2 * order, 2), 1);
      const auto penalty = static_cast<T>(smaller(harmonic_penalty(task_.curve, order), 2.0));
      score = larger(score, fit.score - penalty);
      lower = larger(lower, fit.lower() - penalty);
      upper = larger(upper, fit.upper() - penalty);
    }
    return {score, larger(upper - score, score - lower)};
  }

  /// Each band's own columns are eliminated in turn, and what they leave goes to the shared ones.
  [[nodiscard]] EPICYCLE_INLINE Estimate<V> flexible() const {
    const Statistic& statistic = task_.statistic;
    const Curve& curve = task_.curve;
    const int own = 2 * statistic.band_terms + 1;
    const int shared = 2 * statistic.terms + 1;
    const double unit = penalty_unit(task_);
    Equations common(cells_, shared);
    for (int i = 0; i < shared; ++i) {
      common.right(i) = V{};
      for (int j = 0; j <= i; ++j)
        common.matrix(i, j) = splat<V>(i == j ? unit * statistic.reg_base : 0);
    }
    Estimate<V> total{};
    for (int band = 0; band < curve.band_count; ++band) {
      const auto [weight, variance] = shares_of(band);
      const Sums weights{table_, plan_.weights_at(band), weight};
      const Sums values{table_, plan_.values_at(band), 0};
      const auto column = [&](int row) { return row < own ? row : row - own; };
      Equations both(cells_ + Equations::cells_for(shared), own + shared);
      for (int i = 0; i < own + shared; ++i) {
        both.right(i) = values.with_column(column(i));
        for (int j = 0; j <= i; ++j)
          both.matrix(i, j) = weights.between_columns(column(i), column(j));
        if (i >= own) continue;
        both.matrix(i, i) += static_cast<T>(unit * statistic.reg_band);
        both.factor_row(i);
      }
      for (int i = own; i < own + shared; ++i) {
        both.eliminate(i, own);
        common.right(i - own) += both.right(i);
        for (int j = own; j <= i; ++j) {
          V entry = both.matrix(i, j);
          for (int k = 0; k < own; ++k) entry -= both.matrix(i, k) * both.matrix(j, k);
          common.matrix(i - own, j - own) += entry;
        }
      }
      const Estimate<V> part = bounded(both, own, weight, variance);
      total = {total.score + part.score, total.error + part.error};
    }
    for (int i = 0; i < shared; ++i) common.factor_row(i);
    const Estimate<V> part = bounded(common, shared);
    // A band's whole signal is its own plus the shared one, so their bounds have a cross term.
    return {clamped(total.score + part.score, 0, 1), 2 * (total.error + part.error)};
  }

  const Task& task_;
  SeriesPlan plan_;
  const Table& table_;
  Cells cells_;
  V epsilon_;
};

inline constexpr int kMostFixedTerms = 3;

/// The `Terms` that a task's HarmonicModel can have.
EPICYCLE_INLINE int fixed_terms(const Statistic& statistic) {
  const bool plain = statistic.kind == Statistic::Kind::lomb_scargle ||
                     statistic.kind == Statistic::Kind::independent_bands;
  return plain && statistic.terms <= kMostFixedTerms ? statistic.terms : 0;
}

/// `workspace` has model_cells() values, and is used only if `Terms` is 0.
template <int Terms, class V, class Table, class Cells>
EPICYCLE_INLINE Estimate<V> harmonic_estimate(const Task& task, const Table& table, Cells workspace,
                                              const V& epsilon) {
  if constexpr (Terms == 0) {
    return HarmonicModel<V, 0, Table, Cells>(task, table, workspace, epsilon).estimate();
  } else {
    V cells[NormalEquations<V, V*>::cells_for(2 * Terms)];
    return HarmonicModel<V, Terms, Table, V*>(task, table, cells, epsilon).estimate();
  }
}

/// Calls body(std::integral_constant<int, fixed_terms(statistic)>).
template <int Terms = kMostFixedTerms, class Body>
void with_fixed_terms(const Statistic& statistic, Body body) {
  if constexpr (Terms > 0) {
    if (fixed_terms(statistic) != Terms) return with_fixed_terms<Terms - 1>(statistic, body);
  }
  body(std::integral_constant<int, Terms>{});
}

}  // namespace epicycle::periods
