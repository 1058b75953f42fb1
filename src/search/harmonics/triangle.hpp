// The R of a QR factorisation, built from a few rows of the design at a time. The values are one
// more column.
#pragma once

#include "search/task.hpp"

namespace epicycle::periods {

template <class Points>
class Triangle {
  using V = typename Points::Value;

 public:
  EPICYCLE_INLINE static constexpr int cells_for(int columns) {
    return 2 * (columns + 1) * (columns + 1);
  }

  EPICYCLE_INLINE Triangle(const Points& points, double* cells, int columns)
      : points_(points), cells_(cells), columns_(columns) {}

  /// Starts `size` rows from `first` afresh, with only a penalty on their coefficients' squares.
  EPICYCLE_INLINE void reset(int first, int size, double penalty) const {
    points_.alone([&] {
      for (int i = first; i < first + size; ++i) {
        for (int j = 0; j <= columns_; ++j) r(i, j) = i == j ? std::sqrt(penalty) : 0;
      }
    });
  }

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

  /// What `size` columns from `first` add to those before them. Directions whose squared length is
  /// `negligible` carry only rounding, and are left out.
  [[nodiscard]] EPICYCLE_RARE Exact explained(int first, int size, double negligible) const {
    // A direction that is dropped matters only if the full fit leans on it this heavily.
    constexpr double kModestCoefficients = 1e5;
    double* result = copy() + columns_ * columns_;
    points_.alone([&] {
      const Exact found = coefficient_length(first, size) < kModestCoefficients
                              ? Exact{projected(first, size), false}
                              : truncated(first, size, negligible);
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

  [[nodiscard]] EPICYCLE_INLINE double projected(int first, int size) const {
    double sum = 0;
    for (int i = first; i < first + size; ++i) sum += r(i, columns_) * r(i, columns_);
    return sum;
  }

  /// Not finite if R is singular.
  [[nodiscard]] EPICYCLE_INLINE double coefficient_length(int first, int size) const {
    double* x = copy();
    double squares = 0;
    for (int i = size - 1; i >= 0; --i) {
      double rest = r(first + i, columns_);
      for (int j = i + 1; j < size; ++j) rest -= r(first + i, first + j) * x[j];
      x[i] = rest / r(first + i, first + i);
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
  [[nodiscard]] EPICYCLE_INLINE Exact truncated(int first, int size, double negligible) const {
    constexpr int kMostSweeps = 30;
    double* u = copy();
    for (int i = 0; i < size * size; ++i) u[i] = r(first + i % size, first + i / size);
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
        along += column[i] * r(first + i, columns_);
      }
      if (squared > negligible) sum += along * along / squared;
    }
    return {sum, true};
  }

  const Points& points_;
  double* cells_;
  int columns_;
};

}  // namespace epicycle::periods
