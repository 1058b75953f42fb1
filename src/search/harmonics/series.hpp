// The sums that a model of several harmonics or bands is fitted from. An engine fills a table of
// them for each trial, and knows nothing else of the model.
#pragma once

#include "search/phase.hpp"
#include "search/statistics/points.hpp"

namespace epicycle::periods {

/// Σ weight · factor · e^ihφ over some of the points, for h = 1 ... harmonics.
struct Series {
  enum class Factor : std::uint8_t { one, value, trend };

  int begin;
  int end;
  Factor factor;
  int harmonics;
  int first;  ///< Where h = 1 goes in the table.

  /// Null for Factor::one.
  [[nodiscard]] EPICYCLE_INLINE const double* factors(const Curve& curve) const {
    return factor == Factor::one ? nullptr : factor == Factor::value ? curve.value : curve.trend;
  }
};

/// A task's series. A shared signal needs the weights and values of all the points, then the trend
/// and each band's weights if those are fitted. A signal for each band needs each band's two.
class SeriesPlan {
 public:
  EPICYCLE_INLINE explicit SeriesPlan(const Task& task)
      : curve_(task.curve),
        terms_(larger(task.statistic.terms, task.statistic.band_terms)),
        by_band_(task.statistic.kind == Statistic::Kind::independent_bands ||
                 task.statistic.kind == Statistic::Kind::flexible_bands),
        trends_(task.statistic.kind == Statistic::Kind::multi_harmonic ? 1 : 0),
        offsets_(task.statistic.fit_mean && task.curve.band_count > 1 ? task.curve.band_count : 0) {
  }

  [[nodiscard]] EPICYCLE_INLINE bool by_band() const { return by_band_; }

  [[nodiscard]] EPICYCLE_INLINE int count() const {
    return by_band_ ? 2 * curve_.band_count : 2 + trends_ + offsets_;
  }

  [[nodiscard]] EPICYCLE_INLINE int table_size() const {
    return terms_ * (by_band_ ? 3 * curve_.band_count : 3 + trends_ + offsets_);
  }

  /// How many times a point is summed, over all series and harmonics.
  [[nodiscard]] EPICYCLE_INLINE int sums_per_point() const {
    return terms_ * (by_band_ ? 3 : 3 + trends_ + smaller(offsets_, 1));
  }

  [[nodiscard]] EPICYCLE_INLINE Series operator[](int index) const {
    const int band = by_band_ ? index / 2 : index - 2 - trends_;
    const int begin = band < 0 ? 0 : curve_.band_begin(band);
    const int end = band < 0 ? curve_.size : curve_.bands[band].end;
    if (by_band_ || index < 2) {
      const int group = by_band_ ? band : 0;
      return index % 2 == 0 ? Series{begin, end, Series::Factor::one, 2 * terms_, weights_at(group)}
                            : Series{begin, end, Series::Factor::value, terms_, values_at(group)};
    }
    return band < 0 ? Series{begin, end, Series::Factor::trend, terms_, trend_at()}
                    : Series{begin, end, Series::Factor::one, terms_, offset_at(band)};
  }

  // Places in the table. `band` is 0 for a shared signal.
  [[nodiscard]] EPICYCLE_INLINE int weights_at(int band) const { return 3 * terms_ * band; }
  [[nodiscard]] EPICYCLE_INLINE int values_at(int band) const {
    return weights_at(band) + 2 * terms_;
  }
  [[nodiscard]] EPICYCLE_INLINE int trend_at() const { return 3 * terms_; }

  /// A band's own weights.
  [[nodiscard]] EPICYCLE_INLINE int offset_at(int band) const {
    return by_band_ || offsets_ == 0 ? weights_at(band) : terms_ * (3 + trends_ + band);
  }

 private:
  const Curve& curve_;
  int terms_;
  bool by_band_;
  int trends_;
  int offsets_;
};

template <int Most, class Points, class Table>
EPICYCLE_INLINE void sum_series(const Points& points, const Task& task, const Series& series,
                                const typename Points::Value& frequency, const Table& table) {
  using V = typename Points::Value;
  const Curve& curve = task.curve;
  const double* factors = series.factors(curve);
  const double derivative = task.derivative;
  Complex<V> sums[Most] = {};
  points.each(series.begin, series.end, [&](const auto& point) {
    const Complex<V> z = phasor(phase_of(point.of(curve.time), frequency, derivative));
    const V weight = point.weight(curve);
    Complex<V> term = scaled(z, factors == nullptr ? weight : weight * point.of(factors));
    EPICYCLE_DEVICE_UNROLL
    for (int h = 0; h < Most; ++h) {
      if (h == series.harmonics) break;
      sums[h] = sums[h] + term;
      term = term * z;
    }
  });
  EPICYCLE_DEVICE_UNROLL
  for (int h = 0; h < Most; ++h) {
    if (h == series.harmonics) break;
    const auto re = points.total(sums[h].re);
    const auto im = points.total(sums[h].im);
    points.alone([&] { table[series.first + h] = {re, im}; });
  }
}

/// Fills a table by summing over the points in float64.
template <class Points, class Table>
EPICYCLE_INLINE void sum_directly(const Points& points, const Task& task,
                                  const typename Points::Value& frequency, const Table& table) {
  constexpr int kFew = 2;
  const SeriesPlan plan(task);
  for (int i = 0; i < plan.count(); ++i) {
    const Series series = plan[i];
    if (series.harmonics <= kFew) {
      sum_series<kFew>(points, task, series, frequency, table);
    } else {
      sum_series<2 * kMostTerms>(points, task, series, frequency, table);
    }
  }
}

/// A bound on the error of such sums, per unit of weight.
EPICYCLE_INLINE double direct_sum_error(const Task& task) {
  const int terms = larger(task.statistic.terms, task.statistic.band_terms);
  return 2 * std::numeric_limits<double>::epsilon() *
         (4 * terms + std::sqrt(static_cast<double>(task.curve.size)));
}

}  // namespace epicycle::periods
