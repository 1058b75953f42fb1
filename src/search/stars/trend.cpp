// The trend is found at knots a fraction of a window apart, and is straight between them. Tukey's
// biweight gives an eclipse no say in it, if that fills well under half a window.
#include "search/median.hpp"
#include "search/stars/star.hpp"

namespace epicycle::periods {
namespace {

constexpr int kKnotsPerWindow = 8;
constexpr int kFewestPoints = 9;  ///< A window with fewer is widened.

/// The value at `now` of a line through the points `begin` to `end`.
double robust_line_at(const Star& star, int begin, int end, double now) {
  constexpr int kRounds = 3;
  constexpr double kCutoff = 4.685 * kSigmasPerMad;
  double level = median_over(begin, end, [&](int i) { return star.value[i]; });
  double slope = 0;
  const auto residual = [&](int i) { return star.value[i] - level - slope * (star.time[i] - now); };
  for (int round = 0; round < kRounds; ++round) {
    const double reach =
        kCutoff * median_over(begin, end, [&](int i) { return std::abs(residual(i)); });
    if (reach == 0) break;
    double w = 0;
    double wt = 0;
    double wtt = 0;
    double wy = 0;
    double wty = 0;
    for (int i = begin; i < end; ++i) {
      const double inside = std::max(0.0, 1 - std::pow(residual(i) / reach, 2));
      const double weight = inside * inside;
      const double t = star.time[i] - now;
      w += weight;
      wt += weight * t;
      wtt += weight * t * t;
      wy += weight * star.value[i];
      wty += weight * t * star.value[i];
    }
    // Where the points that count lie to one side, as after a gap, a slope would be a guess.
    constexpr double kLeastSpread = 0.1;
    const double spread = wtt - wt * wt / w;
    slope = spread > kLeastSpread * wtt ? (wty - wt * wy / w) / spread : 0;
    level = (wy - slope * wt) / w;
  }
  return level;
}

void find_trend(const Star& star, int begin, int end, double window, std::vector<double>& trend) {
  const auto& time = star.time;
  int low = begin;
  int high = begin;
  for (int knot = begin, previous = begin; knot < end;) {
    while (time[low] < time[knot] - window / 2) ++low;
    while (high < end && time[high] <= time[knot] + window / 2) ++high;
    const int lacking = std::max(0, kFewestPoints - (high - low) + 1) / 2;
    trend[knot] = robust_line_at(star, std::max(begin, low - lacking),
                                 std::min(end, high + lacking), time[knot]);
    for (int i = previous + 1; i < knot; ++i) {
      const double span = time[knot] - time[previous];
      trend[i] =
          std::lerp(trend[previous], trend[knot], span > 0 ? (time[i] - time[previous]) / span : 0);
    }
    previous = knot++;
    while (knot + 1 < end && time[knot + 1] - time[previous] <= window / kKnotsPerWindow) ++knot;
  }
}

}  // namespace

void remove_trend(Star& star, double window) {
  std::vector<double> trend(star.size());
  for (int band = 0; band < star.bands(); ++band)
    find_trend(star, star.band_begin(band), star.band_ends[band], window, trend);
  for (int i = 0; i < star.size(); ++i) star.value[i] -= trend[i];
}

}  // namespace epicycle::periods
