// A harmonic fit where the normal equations would lose its digits: by QR of the design itself.
#pragma once

#include "search/harmonics/normal_equations.hpp"
#include "search/harmonics/series.hpp"

namespace epicycle::periods {

template <class Points>
class OrthogonalFit {
  using V = typename Points::Value;
  using Table = Complex<double>*;

 public:
  EPICYCLE_INLINE static constexpr int cells_for(int terms) {
    return 2 * (2 * terms + 1) * (2 * terms + 1);
  }

  /// `table` has the task's sums at `frequency`.
  EPICYCLE_INLINE OrthogonalFit(const Points& points, const Task& task, double frequency,
                                Table table, double* cells)
      : points_(points),
        task_(task),
        frequency_(frequency),
        table_(table),
        cells_(cells),
        columns_(2 * task.statistic.terms) {}

  /// Factors the design of the bands `begin` to `end`, with the values as one more column.
  EPICYCLE_RARE void factor(int begin, int end) const {
    const Curve& curve = task_.curve;
    const SeriesPlan plan(task_);
    points_.alone([&] {
      for (int i = 0; i < columns_ * (columns_ + 1); ++i) cells_[i] = 0;
    });
    for (int band = begin; band < end; ++band) {
      const HarmonicSums<double, Table> offset{table_, plan.offset_at(band), 0};
      const HarmonicSums<double, Table> trend{table_, plan.trend_at(), 0};
      const double per_weight = task_.statistic.fit_mean ? 1 / curve.bands[band].weight : 0;
      points_.each(curve.band_begin(band), curve.bands[band].end, [&](const auto& point) {
        const Complex<V> z =
            phasor(phase_of(point.of(curve.time), splat<V>(frequency_), task_.derivative));
        const V root = square_root(point.weight(curve));
        V row[2 * kMostTerms + 1];
        Complex<V> power = z;
        for (int i = 0; i < columns_; ++i) {
          row[i] = (i % 2 == 0 ? power.re : power.im) - offset.with_column(i + 1) * per_weight;
          if (curve.trend != nullptr) row[i] -= trend.with_column(i + 1) * point.of(curve.trend);
          row[i] *= root;
          if (i % 2 == 1) power = power * z;
        }
        row[columns_] = root * point.of(curve.value);
        absorb(row);
      });
    }
  }

  /// What the first `size` columns explain, without the directions that carry only rounding.
  [[nodiscard]] EPICYCLE_RARE Exact explained(int size) const {
    // A direction that is dropped matters only if the full fit leans on it this heavily.
    constexpr double kModestCoefficients = 1e5;
    double* result = copy() + columns_ * columns_;
    points_.alone([&] {
      const Exact found = coefficient_length(size) < kModestCoefficients
                              ? Exact{projected(size), false}
                              : truncated(size);
      result[0] = found.score;
      result[1] = found.fragile ? 1 : 0;
    });
    return {result[0], result[1] != 0};
  }

 private:
  [[nodiscard]] EPICYCLE_INLINE double& r(int i, int j) const {
    return cells_[i * (columns_ + 1) + j];
  }
  [[nodiscard]] EPICYCLE_INLINE double* copy() const { return cells_ + columns_ * (columns_ + 1); }

  /// Folds one row from each lane or thread into R, by Householder reflections.
  EPICYCLE_INLINE void absorb(V* row) const {
    for (int j = 0; j < columns_; ++j) {
      const double below = points_.total(row[j] * row[j]);
      if (below < 1e-200) continue;
      const double diagonal = -std::copysign(std::sqrt(r(j, j) * r(j, j) + below), r(j, j));
      const double head = r(j, j) - diagonal;
      const double gain = 2 / (head * head + below);
      for (int k = j + 1; k <= columns_; ++k) {
        const double along = gain * (head * r(j, k) + points_.total(row[j] * row[k]));
        row[k] -= along * row[j];
        points_.alone([&] { r(j, k) -= along * head; });
      }
      points_.alone([&] { r(j, j) = diagonal; });
    }
  }

  [[nodiscard]] EPICYCLE_INLINE double projected(int size) const {
    double sum = 0;
    for (int i = 0; i < size; ++i) sum += r(i, columns_) * r(i, columns_);
    return sum;
  }

  /// Not finite if R is singular.
  [[nodiscard]] EPICYCLE_INLINE double coefficient_length(int size) const {
    double* x = copy();
    double squares = 0;
    for (int i = size - 1; i >= 0; --i) {
      double rest = r(i, columns_);
      for (int j = i + 1; j < size; ++j) rest -= r(i, j) * x[j];
      x[i] = rest / r(i, i);
      squares += x[i] * x[i];
    }
    return std::sqrt(squares);
  }

  /// Rotates two columns to be orthogonal. Returns false if they already were.
  EPICYCLE_INLINE static bool rotate_apart(double* a, double* b, int size) {
    double aa = 0;
    double bb = 0;
    double ab = 0;
    for (int i = 0; i < size; ++i) {
      aa += a[i] * a[i];
      bb += b[i] * b[i];
      ab += a[i] * b[i];
    }
    if (ab * ab <= 1e-26 * aa * bb || smaller(aa, bb) < 1e-60) return false;
    const double ratio = (bb - aa) / (2 * ab);
    const double tangent =
        std::copysign(1 / (std::fabs(ratio) + std::sqrt(1 + ratio * ratio)), ratio);
    const double cosine = 1 / std::sqrt(1 + tangent * tangent);
    for (int i = 0; i < size; ++i) {
      const double old = a[i];
      a[i] = cosine * (old - tangent * b[i]);
      b[i] = cosine * (b[i] + tangent * old);
    }
    return true;
  }

  /// By the singular vectors of R, from one-sided Jacobi rotations.
  [[nodiscard]] EPICYCLE_INLINE Exact truncated(int size) const {
    constexpr int kMostSweeps = 30;
    // Directions under 1e-10 of the design's largest, whose square is about that of the columns'
    // means.
    double largest = 1;
    for (int h = 0; !SeriesPlan(task_).by_band() && h < size / 2; ++h) {
      largest += table_[h].re * table_[h].re + table_[h].im * table_[h].im;
    }
    const double negligible = 1e-20 * largest;
    double* u = copy();
    for (int i = 0; i < size * size; ++i) u[i] = r(i % size, i / size);
    bool moved = true;
    for (int sweep = 0; moved && sweep < kMostSweeps; ++sweep) {
      moved = false;
      for (int a = 0; a < size; ++a) {
        for (int b = a + 1; b < size; ++b) moved |= rotate_apart(u + a * size, u + b * size, size);
      }
    }
    double sum = 0;
    for (const double* column = u; column < u + size * size; column += size) {
      double squared = 0;
      double along = 0;
      for (int i = 0; i < size; ++i) {
        squared += column[i] * column[i];
        along += column[i] * r(i, columns_);
      }
      if (squared > negligible) sum += along * along / squared;
    }
    return {sum, true};
  }

  const Points& points_;
  const Task& task_;
  double frequency_;
  Table table_;
  double* cells_;
  int columns_;
};

}  // namespace epicycle::periods
