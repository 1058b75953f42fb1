// Distance in standard deviations cannot tell a failure from a signal: a Kepler eclipse spans ten
// thousand. So a far point goes only if something else gives it away as well.
#include <iterator>
#include <limits>

#include "epicycle/cleaning.hpp"
#include "runtime/require.hpp"
#include "search/cleaning/bands.hpp"
#include "search/prepare/batch.hpp"

namespace epicycle {
namespace {

using namespace periods;

constexpr int kFewestPoints = 5;  ///< With fewer, a median says little.
constexpr double kFar = 10;       ///< In units of the band's noise.

/// A failed fit has an error this many times the usual one, and hardly exceeds it. A flare's error
/// grows too, but so does its signal-to-noise ratio.
constexpr double kSwollenError = 20;
constexpr double kWeakDetection = 30;
/// Or it finds less than no light, with an error so small that it would outweigh a hundred points.
constexpr double kShrunkenError = 0.1;

constexpr double kBrightestFlare = 1000;  ///< Times the star's flux, or its noise.
constexpr double kLargestOutburst = 15;   ///< Magnitudes, as of a nova.
constexpr double kMeaninglessError = 5;   ///< Magnitudes.
/// A median between these is an apparent magnitude, and not a difference or thousandths of one.
constexpr double kBrightestMagnitude = 3;
constexpr double kFaintestMagnitude = 35;

/// An improbable value is real if others lead up to it, in steps of at most this factor.
constexpr double kGap = 10;

/// 99.99, -999 and the like.
bool is_placeholder(double value) {
  const double size = std::abs(value);
  return (size >= 99 && size < 100) || (size >= 999 && size < 1000) ||
         (size >= 9999 && size < 10000) || (size >= 99999 && size < 100000);
}

/// Spares nearly every curve the medians.
bool plainly_clean(const Curves& curves, std::int64_t curve) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  double low = kInfinity;
  double high = -kInfinity;
  double least_error = kInfinity;
  double most_error = 0;
  for (std::int64_t i = curves.offsets[curve]; i < curves.offsets[curve + 1]; ++i) {
    low = std::min(low, curves.value[i]);
    high = std::max(high, curves.value[i]);
    if (curves.error.empty()) continue;
    least_error = std::min(least_error, curves.error[i]);
    most_error = std::max(most_error, curves.error[i]);
  }
  if (!(low > 0 && high < kGap * low)) return false;
  if (curves.scale != Scale::magnitudes) {
    const auto values = curves.value.subspan(curves.offsets[curve],
                                             curves.offsets[curve + 1] - curves.offsets[curve]);
    return most_error < kSwollenError * least_error &&
           (high < 2 * low || std::ranges::none_of(values, is_placeholder));
  }
  return high - low < kLargestOutburst && most_error < kMeaninglessError;
}

class Judge {
 public:
  Judge(const Curves& curves, Indices band) : curves_(curves) {
    const Spread spread = spread_of(curves.value, band);
    level_ = spread.level;
    usual_error_ = lower_median(band, [&](std::int64_t i) { return error(i); });
    noise_ = std::max(spread.scatter, usual_error_);
  }

  [[nodiscard]] double distance(std::int64_t i) const {
    return std::abs(curves_.value[i] - level_);
  }

  [[nodiscard]] bool is_far(std::int64_t i) const { return distance(i) > kFar * noise_; }

  [[nodiscard]] bool is_failure(std::int64_t i) const {
    const bool swollen = usual_error_ > 0 && error(i) > kSwollenError * usual_error_;
    if (curves_.scale != Scale::magnitudes) {
      const bool shrunken = error(i) > 0 && error(i) < kShrunkenError * usual_error_;
      return (swollen && distance(i) < kWeakDetection * error(i)) ||
             (shrunken && level_ > 0 && curves_.value[i] < 0);
    }
    const bool apparent = level_ > kBrightestMagnitude && level_ < kFaintestMagnitude && noise_ < 2;
    return (swollen && error(i) > kMeaninglessError) ||
           (apparent && (distance(i) > kLargestOutburst || curves_.value[i] == 0));
  }

  [[nodiscard]] bool is_improbable(std::int64_t i) const {
    if (noise_ == 0 && level_ == 0) return false;  // A model, with nothing to measure it by.
    const bool dark = level_ > 0 && curves_.value[i] < -level_;
    const double unit = dark && noise_ > 0 ? noise_ : std::max(std::abs(level_), noise_);
    return distance(i) > kBrightestFlare * unit ||
           (is_placeholder(curves_.value[i]) && distance(i) > std::abs(level_) / 2);
  }

 private:
  [[nodiscard]] double error(std::int64_t i) const {
    return !curves_.error.empty() && is_usable_error(curves_.error[i]) ? curves_.error[i] : 0;
  }

  const Curves& curves_;
  double level_;
  double usual_error_;
  double noise_;
};

void find_in_band(const Curves& curves, Indices band, std::vector<std::int64_t>& out) {
  if (std::ssize(band) < kFewestPoints) return;
  const Judge judge(curves, band);
  std::vector<std::int64_t> suspects;
  double reach = 0;  // Of the points that are taken as real.
  for (const std::int64_t i : band) {
    if (judge.is_far(i) && judge.is_failure(i)) {
      out.push_back(i);
    } else if (judge.is_far(i) && judge.is_improbable(i)) {
      suspects.push_back(i);
    } else {
      reach = std::max(reach, judge.distance(i));
    }
  }
  std::ranges::sort(suspects, {}, [&](std::int64_t i) { return judge.distance(i); });
  for (const std::int64_t i : suspects) {
    if (judge.distance(i) > kGap * reach) {
      out.push_back(i);
    } else {
      reach = std::max(reach, judge.distance(i));
    }
  }
}

/// A time of 0 among Julian dates, say, which would stretch the baseline a thousandfold.
void find_stray_times(const Curves& curves, std::int64_t curve, std::vector<std::int64_t>& out) {
  constexpr double kCentury = 36525;
  constexpr double kMostShare = 0.1;
  const std::int64_t begin = curves.offsets[curve];
  const auto times = curves.time.subspan(begin, curves.offsets[curve + 1] - begin);
  const auto is_near = [&](double time) { return std::abs(time - times[0]) < kCentury; };
  if (std::ssize(times) < kFewestPoints || std::ranges::all_of(times, is_near)) return;
  std::vector<double> sorted;
  std::ranges::copy_if(times, std::back_inserter(sorted),
                       [](double t) { return std::isfinite(t); });
  if (std::ssize(sorted) < kFewestPoints) return;
  std::ranges::sort(sorted);
  const auto spare =
      static_cast<std::ptrdiff_t>(std::ceil(kMostShare * static_cast<double>(sorted.size())));
  auto first = sorted.begin() + spare;
  auto last = sorted.end() - 1 - spare;
  // As with values, a far time is real if others lead up to it.
  const auto leads_up = [&](double gap) {
    return gap < std::max(kCentury, kGap * (*last - *first));
  };
  while (last + 1 < sorted.end() && leads_up(last[1] - last[0])) ++last;
  while (first > sorted.begin() && leads_up(first[0] - first[-1])) --first;
  for (std::int64_t i = 0; i < std::ssize(times); ++i) {
    if (times[i] < *first || times[i] > *last) out.push_back(begin + i);
  }
}

}  // namespace

std::vector<std::int64_t> gross_outliers(const Curves& curves) {
  validate(curves, "gross_outliers");
  require(curves.gpu == kHost, "gross_outliers: the curves must be on the host");
  std::vector<std::int64_t> outliers;
  for (std::int64_t curve = 0; curve < curves.size(); ++curve) {
    find_stray_times(curves, curve, outliers);
    if (plainly_clean(curves, curve)) continue;
    for_each_band(curves, curve, [&](Indices band) { find_in_band(curves, band, outliers); });
  }
  std::ranges::sort(outliers);
  outliers.erase(std::unique(outliers.begin(), outliers.end()), outliers.end());
  return outliers;
}

}  // namespace epicycle
