// A least-squares fit from its normal equations, with what is needed to bound its error.
#pragma once

#include <limits>

#include "epicycle/detail/complex.hpp"
#include "runtime/lanes.hpp"
#include "search/task.hpp"

namespace epicycle::periods {

/// The columns of a design are numbered 1, cos φ, sin φ, cos 2φ, ... from 0. These read their
/// products with something, from the series at `first` in a table whose h = 0 would be `total`.
template <class V, class Table>
struct HarmonicSums {
  const Table& table;
  int first;
  Scalar<V> total;

  [[nodiscard]] EPICYCLE_INLINE Complex<V> at(int h) const {
    if (h == 0) return {splat<V>(total), V{}};
    // By parts: GCC copies a whole pair of vectors in halves, and the loads that follow stall.
    const Complex<V>& sum = table[first + h - 1];
    return {sum.re, sum.im};
  }

  [[nodiscard]] EPICYCLE_INLINE V with_column(int column) const {
    const Complex<V> sum = at((column + 1) / 2);
    return is_sine(column) ? sum.im : sum.re;
  }

  /// For the series of weights: Σ w · column a · column b, by the product-to-sum identities.
  [[nodiscard]] EPICYCLE_INLINE V between_columns(int a, int b) const {
    constexpr Scalar<V> kHalf = 0.5;
    const int high = larger(a, b);
    const int low = smaller(a, b);
    const Complex<V> sum = at((high + 1) / 2 + (low + 1) / 2);
    const Complex<V> difference = at((high + 1) / 2 - (low + 1) / 2);
    if (is_sine(high) == is_sine(low))
      return kHalf * (is_sine(high) ? difference.re - sum.re : difference.re + sum.re);
    return kHalf * (is_sine(high) ? sum.im + difference.im : sum.im - difference.im);
  }

  EPICYCLE_INLINE static bool is_sine(int column) { return column > 0 && column % 2 == 0; }
};

/// Calls body(i) for i in [begin, end). If `Size` is not 0 the range lies within [0, Size), and the
/// loop is written out: GCC leaves triangular loops rolled, and their matrix in memory.
template <int Size, class Body>
EPICYCLE_INLINE void each_index(int begin, int end, Body body) {
  if constexpr (Size == 0) {
    for (int i = begin; i < end; ++i) body(i);
  } else {
    EPICYCLE_UNROLL
    for (int i = 0; i < Size; ++i) {
      if (i >= begin && i < end) body(i);
    }
  }
}

/// Solves M x = b by Cholesky, a row at a time, so that each leading part is a smaller model's fit.
/// `Cells` is anything that indexes to a V&. `Size` is the number of unknowns if it is fixed, or 0.
template <class V, class Cells, int Size = 0>
class NormalEquations {
  using T = Scalar<V>;

 public:
  EPICYCLE_INLINE static constexpr int cells_for(int size) { return size * (size + 3); }

  EPICYCLE_INLINE NormalEquations(Cells cells, int size) : cells_(cells), size_(size) {}

  /// For j <= i. Factoring leaves L there, with the reciprocals of its diagonal.
  [[nodiscard]] EPICYCLE_INLINE V& matrix(int i, int j) const {
    return cells_[i * (i + 1) / 2 + j];
  }
  /// Factoring leaves L⁻¹b there.
  [[nodiscard]] EPICYCLE_INLINE V& right(int i) const { return cells_[size_ * (size_ + 1) + i]; }
  /// The solution for the rows factored so far.
  [[nodiscard]] EPICYCLE_INLINE V& solution(int i) const { return cells_[size_ * (size_ + 2) + i]; }

  /// Takes the first `count` unknowns out of row i, once their own rows are factored.
  EPICYCLE_INLINE void eliminate(int i, int count) const {
    each_index<Size>(0, count, [&](int j) {
      V entry = matrix(i, j);
      each_index<Size>(0, j, [&](int k) { entry -= matrix(i, k) * matrix(j, k); });
      matrix(i, j) = entry *= matrix(j, j);
      right(i) -= entry * right(j);
    });
  }

  /// Rows are factored in order. One that depends on those before it is left out of the fit.
  EPICYCLE_INLINE void factor_row(int i) {
    eliminate(i, i);
    V pivot = matrix(i, i);
    const V least = larger(pivot * (32 * std::numeric_limits<T>::epsilon()), splat<V>(1e-30));
    each_index<Size>(0, i, [&](int k) { pivot -= matrix(i, k) * matrix(i, k); });
    const V scale = pivot > least ? reciprocal_root(pivot) : V{};
    inverse_trace_ += pivot > least ? V{} : splat<V>(kInfinity);
    matrix(i, i) = inverse(i, i) = scale;
    const V projection = right(i) *= scale;
    explained_ += projection * projection;

    // This row of L⁻¹ extends the solution, and the trace of M⁻¹.
    solution(i) = V{};
    each_index<Size>(0, i + 1, [&](int j) {
      if (j < i) {
        V entry{};
        each_index<Size>(j, i, [&](int k) { entry -= matrix(i, k) * inverse(k, j); });
        inverse(i, j) = entry * scale;
      }
      inverse_trace_ += inverse(i, j) * inverse(i, j);
      solution(j) += inverse(i, j) * projection;
    });
  }

  /// bᵀM⁻¹b for the first `rows` rows, all factored, and a bound on its error.
  ///
  /// If no sum of weights is off by more than `weight_error`, no entry of M is off by more than
  /// three times that. The bound is the first-order change, widened as those errors near M's
  /// smallest eigenvalue, which is at least 1 / trace(M⁻¹).
  [[nodiscard]] EPICYCLE_INLINE Estimate<V> estimate(int rows, const V& weight_error,
                                                     const V& value_error) const {
    V length{};
    each_index<Size>(0, rows, [&](int i) { length += larger(solution(i), -solution(i)); });
    const V looseness = static_cast<T>(rows) * inverse_trace_;
    const V nearness = 3 * weight_error * looseness;
    const V error = (length * (2 * value_error + 3 * weight_error * length) +
                     value_error * value_error * looseness) *
                    (1 + 2 * nearness);
    return {explained_, nearness < T{0.5} ? error : splat<V>(kInfinity)};
  }

 private:
  [[nodiscard]] EPICYCLE_INLINE V& inverse(int i, int j) const {
    return cells_[size_ * (size_ + 1) / 2 + i * (i + 1) / 2 + j];
  }

  Cells cells_;
  int size_;
  V explained_{};
  V inverse_trace_{};
};

}  // namespace epicycle::periods
