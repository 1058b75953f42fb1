// The pass over the points in each round of a Model's fit, with weights that distrust outliers.
#pragma once

#include <cmath>

#include "runtime/logarithm.hpp"
#include "search/cpu/model_terms.hpp"
#include "search/stretches.hpp"

namespace epicycle::EPICYCLE_ISA {

/// One band's weighted sums over the points: of the columns, then the value, then 1, in pairs.
struct BandSums {
  double product[TermPlaces::kMost + 2][TermPlaces::kMost + 2];
  double squares;  ///< Of the residuals.
  double trust;    ///< Σ robust weight
  double log_likelihood;

  void add(const BandSums& more, int count) {
    for (int a = 0; a < count; ++a) {
      for (int b = 0; b <= a; ++b) product[a][b] += more.product[a][b];
    }
    squares += more.squares;
    trust += more.trust;
    log_likelihood += more.log_likelihood;
  }

  /// About the band's means. Takes a >= b.
  [[nodiscard]] double centred(int a, int b, int one) const {
    return product[a][b] - product[one][a] * product[one][b] / product[one][one];
  }
};

/// Until an eclipse is in place, its own points must not pass for outliers. They are allowed a
/// further error of `slack` times its depth.
inline void sum_points(const periods::Sample& sample, int begin, int end,
                       const periods::Model::Band& own, const periods::Model& model,
                       const TermPlaces& places, double slack, BandSums& sums) {
  using V = Vector<double>;
  constexpr double kFreedom = 4;  // Of Student's t.
  constexpr int kRows = 32;       // Vectors of points whose columns are held at once.
  constexpr int kTogether = 4;
  const int count = places.count + 2;
  V columns[TermPlaces::kMost + 2 + kTogether][kRows];
  for (int a = 0; a < count; ++a) std::fill_n(sums.product[a], a + 1, 0.0);
  for (int a = count; a < count + kTogether; ++a) std::fill_n(columns[a], kRows, V{});
  V squares{};
  V trust{};
  V shares{};
  V surprise{};
  const double precision = 1 / (own.noise * own.noise);
  for (int first = begin; first < end; first += kRows * kLanes<double>) {
    const auto rows =
        static_cast<int>(std::min<std::int64_t>(kRows, ceil_div(end - first, kLanes<double>)));
    V weights[kRows];
    for (int row = 0, i = first; row < rows; ++row, i += kLanes<double>) {
      const Shape shape =
          terms_at(model, places, 1 / sample.baseline, load(&sample.time[i]),
                   [&](int place, const V& column) { columns[place][row] = column; });
      const V value = columns[places.count][row] = load(&sample.value[i]);
      columns[places.count + 1][row] = splat<V>(1);
      const V weight = load(&sample.weight[i]);
      const V residual = value - own.offset - own.gain * shape.value;
      const V square = weight * residual * residual;
      const V allowed = 1 + weight * precision * (slack * slack) * shape.eclipsed * shape.eclipsed;
      const V share = load(&sample.share[i]);
      const V robust = share * (kFreedom + 1) / (kFreedom * allowed + square * precision);
      weights[row] = weight * robust;
      squares += square * robust;
      trust += robust;
      shares += share;
      surprise += share * binary_logarithm(1 + square * (precision / kFreedom));
    }
    for (int a = 0; a < count; ++a) {
      V weighted[kRows];
      for (int row = 0; row < rows; ++row) weighted[row] = weights[row] * columns[a][row];
      for (int b = 0; b <= a; b += kTogether) {
        V partial[kTogether] = {};
        for (int row = 0; row < rows; ++row) {
          for (int k = 0; k < kTogether; ++k) partial[k] += weighted[row] * columns[b + k][row];
        }
        for (int k = 0; k < kTogether && b + k <= a; ++k)
          sums.product[a][b + k] += lane_sum(partial[k]);
      }
    }
  }
  sums.squares = lane_sum(squares);
  sums.trust = lane_sum(trust);
  sums.log_likelihood = -(kFreedom + 1) / 2 * std::numbers::ln2 * lane_sum(surprise) -
                        lane_sum(shares) * std::log(own.noise);
}

inline void sum_band(const periods::Sample& sample, std::size_t band, const periods::Model& model,
                     const TermPlaces& places, double slack, periods::Stretches stretches,
                     BandSums& sums) {
  const int begin = sample.bands[band].begin;
  const int end = begin + sample.bands[band].size;
  const auto sum = [&](int from, int to, BandSums& into) {
    sum_points(sample, from, to, model.bands[band], model, places, slack, into);
  };
  // A short band would feel the copying of its sums.
  if (end - begin <= periods::Stretches::kPoints) return sum(begin, end, sums);
  const auto stretch = [&](int from, int to) {
    BandSums own{};
    sum(from, to, own);
    return own;
  };
  sums = stretches.reduce(begin, end, stretch, [&](BandSums all, const BandSums& more) {
    all.add(more, places.count + 2);
    return all;
  });
}

}  // namespace epicycle::EPICYCLE_ISA
