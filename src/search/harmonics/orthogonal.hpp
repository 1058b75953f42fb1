// A harmonic fit where the normal equations would lose its digits: by QR of the design itself.
#pragma once

#include "search/harmonics/models.hpp"
#include "search/harmonics/triangle.hpp"

namespace epicycle::periods {

EPICYCLE_INLINE int design_columns(const Statistic& statistic) {
  return statistic.kind == Statistic::Kind::flexible_bands
             ? 2 * (statistic.terms + statistic.band_terms + 1)
             : 2 * statistic.terms;
}

/// Writes cos φ, sin φ, cos 2φ, ... at a point.
template <class Point, class V>
EPICYCLE_INLINE void write_harmonics(const Task& task, double frequency, const Point& point, V* row,
                                     int columns) {
  const Complex<V> z =
      phasor(phase_of(point.of(task.curve.time), splat<V>(frequency), task.derivative));
  Complex<V> power = z;
  for (int i = 0; i < columns; i += 2, power = power * z) {
    row[i] = power.re;
    row[i + 1] = power.im;
  }
}

template <class Points>
class OrthogonalFit {
  using V = typename Points::Value;
  using Table = Complex<double>*;

 public:
  /// `table` has the task's sums at `frequency`.
  EPICYCLE_INLINE OrthogonalFit(const Points& points, const Task& task, double frequency,
                                Table table, double* cells)
      : points_(points),
        task_(task),
        frequency_(frequency),
        table_(table),
        columns_(design_columns(task.statistic)),
        triangle_(points, cells, columns_) {}

  [[nodiscard]] EPICYCLE_RARE Exact score() const {
    const Curve& curve = task_.curve;
    const Statistic::Kind kind = task_.statistic.kind;
    if (kind == Statistic::Kind::flexible_bands) return flexible();
    Exact total{};
    if (kind == Statistic::Kind::independent_bands) {
      for (int band = 0; band < curve.band_count; ++band) {
        const bool perfect = fits_exactly(task_, band);
        if (!perfect) factor(band, band + 1);
        total = sum_of(total,
                       perfect ? Exact{curve.bands[band].variance, false} : explained(0, columns_));
      }
      return total;
    }
    factor(0, curve.band_count);
    if (kind != Statistic::Kind::multi_harmonic) return explained(0, columns_);
    for (int order = 1; order <= affordable_harmonics(task_); ++order) {
      const Exact part = explained(0, 2 * order);
      const double score = part.score - harmonic_penalty(curve, order);
      if (score > total.score) total = {score, part.fragile};
    }
    return total;
  }

 private:
  EPICYCLE_INLINE static Exact sum_of(const Exact& a, const Exact& b) {
    return {a.score + b.score, a.fragile || b.fragile};
  }

  /// Weighs a point's row, with its value in the last place, and adds it to the triangle.
  template <class Point>
  EPICYCLE_INLINE void absorb(const Point& point, V* row) const {
    const V root = square_root(point.weight(task_.curve));
    row[columns_] = point.of(task_.curve.value);
    for (int i = 0; i <= columns_; ++i) row[i] *= root;
    triangle_.absorb(row);
  }

  /// The design of the bands `begin` to `end`, with their offsets and the trend projected out.
  EPICYCLE_RARE void factor(int begin, int end) const {
    const Curve& curve = task_.curve;
    const SeriesPlan plan(task_);
    triangle_.reset(0, columns_, 0);
    for (int band = begin; band < end; ++band) {
      const HarmonicSums<double, Table> offset{table_, plan.offset_at(band), 0};
      const HarmonicSums<double, Table> trend{table_, plan.trend_at(), 0};
      const double per_weight = task_.statistic.fit_mean ? 1 / curve.bands[band].weight : 0;
      points_.each(curve.band_begin(band), curve.bands[band].end, [&](const auto& point) {
        V row[2 * kMostTerms + 1];
        write_harmonics(task_, frequency_, point, row, columns_);
        for (int i = 0; i < columns_; ++i) {
          row[i] -= offset.with_column(i + 1) * per_weight;
          if (curve.trend != nullptr) row[i] -= trend.with_column(i + 1) * point.of(curve.trend);
        }
        absorb(point, row);
      });
    }
  }

  /// A band's own columns come first, and make way for the next band's. The shared ones stay.
  [[nodiscard]] EPICYCLE_RARE Exact flexible() const {
    const Curve& curve = task_.curve;
    const int own = 2 * task_.statistic.band_terms + 1;
    const int shared = columns_ - own;
    triangle_.reset(own, shared, penalty_unit(task_) * task_.statistic.reg_base);
    Exact total{};
    for (int band = 0; band < curve.band_count; ++band) {
      triangle_.reset(0, own, penalty_unit(task_) * task_.statistic.reg_band);
      points_.each(curve.band_begin(band), curve.bands[band].end, [&](const auto& point) {
        V row[4 * kMostTerms + 3];
        row[0] = row[own] = splat<V>(1);
        write_harmonics(task_, frequency_, point, row + 1, own - 1);
        write_harmonics(task_, frequency_, point, row + own + 1, shared - 1);
        absorb(point, row);
      });
      total = sum_of(total, explained(0, own));
    }
    return sum_of(total, explained(own, shared));
  }

  /// Without directions under 1e-10 of the design's largest, which is about its columns' means.
  [[nodiscard]] EPICYCLE_INLINE Exact explained(int first, int size) const {
    double largest = 1;
    for (int h = 0; !SeriesPlan(task_).by_band() && h < size / 2; ++h)
      largest += table_[h].re * table_[h].re + table_[h].im * table_[h].im;
    return triangle_.explained(first, size, 1e-20 * largest);
  }

  const Points& points_;
  const Task& task_;
  double frequency_;
  Table table_;
  int columns_;
  Triangle<Points> triangle_;
};

}  // namespace epicycle::periods
