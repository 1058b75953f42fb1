// A curve's usable points, in order and thinned.
//
// Everything in this directory runs on whichever device holds the curves: on the host, or on one
// GPU thread for each curve.
#pragma once

#include <algorithm>
#include <cmath>

#include "runtime/turns.hpp"
#include "search/stretches.hpp"
#include "search/task.hpp"

namespace epicycle::periods {

/// Three parameters fit any three times at every frequency.
inline constexpr int kFewestSpareTimes = 3;

struct Point {
  std::int32_t band;
  double time;
  double error;
  double value;

  /// A total order, so that the order of the input cannot change even the rounding.
  EPICYCLE_INLINE bool operator<(const Point& other) const {
    if (band != other.band) return band < other.band;
    if (time != other.time) return time < other.time;
    return error != other.error ? error < other.error : value < other.value;
  }
};

/// One curve of the caller's.
struct RawCurve {
  const double* time;
  const double* value;
  const double* error;       ///< May be null.
  const std::int32_t* band;  ///< May be null.
  int size;

  static RawCurve of(const Curves& curves, std::int64_t index) {
    const std::int64_t begin = curves.offsets[index];
    const auto from = [&](auto column) { return column.empty() ? nullptr : column.data() + begin; };
    return {from(curves.time), from(curves.value), from(curves.error), from(curves.band),
            static_cast<int>(curves.offsets[index + 1] - begin)};
  }

  [[nodiscard]] EPICYCLE_INLINE Point point(int i) const {
    return {band == nullptr ? 0 : band[i], time[i], error == nullptr ? 1 : error[i], value[i]};
  }
};

EPICYCLE_INLINE bool usable(const Point& point) {
  return std::isfinite(point.time) && std::isfinite(point.value) && point.error > 0 &&
         std::isfinite(point.error) && point.band >= 0;
}

/// What the driver needs to know of a curve before it looks at any statistic.
struct Sampling {
  int points;
  int bands;
  int spare_times;  ///< Distinct times, less one for each band's offset.
  double first_time;
  double baseline;
  double even_spacing;  ///< If asked for and the times lie on a lattice, gaps allowed; otherwise 0.
  std::uint64_t
      digest;  ///< Of the times, bands and errors. Curves that agree in it can share work.
};

template <class T>
EPICYCLE_INLINE void sort_in_place(T* items, int size, Stretches stretches = {}) {
  const auto descents = stretches.total<int>(
      1, size, [=](int& count, int i) { count += items[i] < items[i - 1] ? 1 : 0; });
  if (descents == 0) return;
#ifdef __CUDA_ARCH__
  // Heapsort, which needs no stack.
  const auto sift = [&](T item, int parent, int end) {
    for (int child = 2 * parent + 1; child < end; parent = child, child = 2 * parent + 1) {
      if (child + 1 < end && items[child] < items[child + 1]) ++child;
      if (!(item < items[child])) break;
      items[parent] = items[child];
    }
    items[parent] = item;
  };
  for (int parent = size / 2 - 1; parent >= 0; --parent) sift(items[parent], parent, size);
  for (int end = size - 1; end > 0; --end) {
    const T last = items[end];
    items[end] = items[0];
    sift(last, 0, end);
  }
#else
  std::sort(items, items + size);
#endif
}

/// Returns how many.
EPICYCLE_INLINE int copy_usable(const RawCurve& raw, bool use_errors, Point* points,
                                Stretches stretches) {
  struct Run {
    int begin;
    int end;
  };
  const auto copy = [=](int begin, int end) {
    Run kept{begin, begin};
    for (int i = begin; i < end; ++i) {
      Point point = raw.point(i);
      if (!usable(point)) continue;
      if (!use_errors) point.error = 1;
      points[kept.end++] = point;
    }
    return kept;
  };
  const auto close_gap = [=](Run kept, Run next) {
    if (kept.end == next.begin) return Run{kept.begin, next.end};
    for (int i = next.begin; i < next.end; ++i) points[kept.end++] = points[i];
    return kept;
  };
  return stretches.reduce(0, raw.size, copy, close_gap).end;
}

/// Drops each point that comes within `gap` of the last one kept in its band. Returns how many
/// stay.
EPICYCLE_INLINE int thin_out(Point* points, int size, double gap) {
  int kept = smaller(size, 1);
  for (int i = 1; i < size; ++i) {
    const Point& last = points[kept - 1];
    if (points[i].band != last.band || points[i].time - last.time >= gap)
      points[kept++] = points[i];
  }
  return kept;
}

/// What a run of sorted points adds to a Sampling.
struct Coverage {
  int bands = 0;
  int spare_times = 0;
  double first_time = kInfinity;
  double last_time = -kInfinity;
  std::uint64_t digest = 0;

  EPICYCLE_INLINE static std::uint64_t mixed(std::uint64_t digest, std::uint64_t part) {
    constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;
    return (digest ^ digest >> 32 ^ part) * kMixer;
  }

  EPICYCLE_INLINE void add(const Point* points, int i) {
    const Point& point = points[i];
    const bool same_band = i > 0 && point.band == points[i - 1].band;
    bands += same_band ? 0 : 1;
    spare_times += same_band && point.time != points[i - 1].time ? 1 : 0;
    first_time = smaller(first_time, point.time);
    last_time = larger(last_time, point.time);
    for (const double part : {same_band ? point.time : -point.time - 1, point.error})
      digest = mixed(digest, bit_cast<std::uint64_t>(part));
  }

  EPICYCLE_INLINE Coverage operator+(const Coverage& later) const {
    return {bands + later.bands, spare_times + later.spare_times,
            smaller(first_time, later.first_time), larger(last_time, later.last_time),
            mixed(digest, later.digest)};
  }
};

/// Writes the points to keep, and describes them.
EPICYCLE_INLINE Sampling clean(const RawCurve& raw, double thin, bool use_errors, Point* points,
                               Stretches stretches = {}) {
  int size = copy_usable(raw, use_errors, points, stretches);
  sort_in_place(points, size, stretches);
  if (thin > 0) size = thin_out(points, size, thin);
  const auto all =
      stretches.total<Coverage>(0, size, [=](Coverage& run, int i) { run.add(points, i); });
  const double baseline = all.spare_times >= kFewestSpareTimes ? all.last_time - all.first_time : 0;
  return {size, all.bands, all.spare_times, all.first_time, baseline, 0, all.digest};
}

/// See Sampling::even_spacing. `times` is scratch.
EPICYCLE_INLINE double even_spacing(const Point* points, const Sampling& sampling, double* times) {
  // Times this near a lattice, in spacings, leave an alias within 0.1% of the true peak.
  constexpr double kScatter = 0.005;
  const int size = sampling.points;
  for (int i = 0; i < size; ++i) times[i] = points[i].time - sampling.first_time;
  sort_in_place(times, size);
  double spacing = kInfinity;
  for (int i = 1; i < size; ++i) {
    if (times[i] > times[i - 1]) spacing = smaller(spacing, times[i] - times[i - 1]);
  }
  // The shortest gap is one spacing, and each further gap sharpens the estimate.
  double steps = 0;
  for (int i = 1; i < size; ++i) {
    if (times[i] == times[i - 1]) continue;
    steps += std::round((times[i] - times[i - 1]) / spacing);
    spacing = times[i] / steps;
  }
  Complex<double> coherence{};
  for (int i = 0; i < size; ++i)
    coherence = coherence + phasor(product_in_turns(times[i], 1 / spacing));
  const double least = size * (1 - kTau * kScatter * kTau * kScatter / 2);
  return coherence.re * coherence.re + coherence.im * coherence.im > least * least ? spacing : 0;
}

}  // namespace epicycle::periods
