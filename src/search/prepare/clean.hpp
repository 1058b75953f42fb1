// A curve's usable points, in order and thinned.
//
// Everything in this directory is serial and allocates nothing, so that it runs on whichever device
// holds the curves: on a host thread, or on one GPU thread for each curve.
#pragma once

#include <algorithm>
#include <cmath>

#include "runtime/turns.hpp"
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
EPICYCLE_INLINE void sort_in_place(T* items, int size) {
  int ordered = 1;
  while (ordered < size && !(items[ordered] < items[ordered - 1])) ++ordered;
  if (ordered >= size) return;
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

/// Writes the points to keep, and describes them.
EPICYCLE_INLINE Sampling clean(const RawCurve& raw, double thin, bool use_errors, Point* points) {
  int size = 0;
  for (int i = 0; i < raw.size; ++i) {
    Point point = raw.point(i);
    if (!usable(point)) continue;
    if (!use_errors) point.error = 1;
    points[size++] = point;
  }
  sort_in_place(points, size);

  constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;
  Sampling sampling{0, 0, 0, kInfinity, 0, 0, 0};
  double last_time = -kInfinity;
  Point previous{-1, 0, 0, 0};
  for (int i = 0; i < size; ++i) {
    const Point point = points[i];
    const bool same_band = point.band == previous.band;
    if (same_band && point.time - previous.time < thin) continue;
    sampling.bands += same_band ? 0 : 1;
    sampling.spare_times += same_band && point.time != previous.time ? 1 : 0;
    sampling.first_time = smaller(sampling.first_time, point.time);
    last_time = larger(last_time, point.time);
    for (const double part : {same_band ? point.time : -point.time - 1, point.error}) {
      sampling.digest =
          (sampling.digest ^ sampling.digest >> 32 ^ bit_cast<std::uint64_t>(part)) * kMixer;
    }
    points[sampling.points++] = previous = point;
  }
  sampling.baseline =
      sampling.spare_times >= kFewestSpareTimes ? last_time - sampling.first_time : 0;
  return sampling;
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
