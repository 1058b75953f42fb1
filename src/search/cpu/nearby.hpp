// A long curve's power anywhere near one frequency, for about the price of two evaluations.
//
// Over a short stretch of time, a small change of frequency is a small change of phase. So each
// stretch keeps the moments in time of its sums, and a Taylor series moves them to a neighbour.
#pragma once

#include <algorithm>
#include <vector>

#include "search/cpu/exact.hpp"

namespace epicycle::EPICYCLE_ISA {

class NearbyPower {
 public:
  /// Whether it saves time in climbing a peak.
  static bool suits(const periods::Task& task) {
    constexpr int kFewestInBand = 1 << 15;
    return task.one_sinusoid() && task.derivative == 0 && task.screening.refine &&
           task.curve.size / task.curve.band_count > kFewestInBand;
  }

  NearbyPower(const periods::Task& task, double centre)
      : task_(task), centre_(centre), stretches_(task.curve.band_count * std::size_t{kStretches}) {
    const periods::Curve& curve = task.curve;
    for (int band = 0, begin = 0; band < curve.band_count; ++band) {
      const double* const last = curve.time + curve.bands[band].end;
      for (int k = 0; k < kStretches; ++k) {
        const double* end =
            k + 1 == kStretches ? last : std::lower_bound(curve.time + begin, last, time_at(k + 1));
        stretches_[band * kStretches + k] = moments_of(begin, end - curve.time, time_at(k + 0.5));
        begin = static_cast<int>(end - curve.time);
      }
    }
  }

  [[nodiscard]] periods::Exact at(double frequency) const {
    const double shift = frequency - centre_;
    if (std::abs(shift) * task_.curve.baseline > kReach) return score_at(task_, frequency);
    return periods::ExactLombScargle(LanePoints{}, task_, frequency).power([&](int band) {
      const Complex<double> doubled = moved(band, kDoubled, 2 * shift);
      const double weight = task_.curve.bands[band].weight;
      return periods::SinusoidSums{
          {(weight + doubled.re) / 2, (weight - doubled.re) / 2, doubled.im / 2},
          moved(band, kValues, shift),
          moved(band, kWeights, shift)};
    });
  }

 private:
  using V = LanePoints::Value;

  // Within this many peak widths, the first term left out is under 1e-16.
  static constexpr double kReach = 0.5;
  static constexpr int kStretches = 512;
  static constexpr int kTerms = 6;

  enum Sum : std::uint8_t { kValues, kWeights, kDoubled, kSums };
  struct Moments {
    Complex<double> of[kSums][kTerms];
  };

  [[nodiscard]] double time_at(double stretches) const {
    return stretches * (task_.curve.baseline / kStretches);
  }

  [[gnu::noinline]] static void add_moments(const Complex<V>* __restrict terms,
                                            const V* __restrict distances, int rows,
                                            Complex<V>* __restrict moments) {
    for (int row = 0; row < rows; ++row) {
      V power = distances[row];
      moments[0] = moments[0] + terms[row];
      EPICYCLE_UNROLL
      for (int k = 1; k < kTerms; ++k, power *= distances[row])
        moments[k] = moments[k] + scaled(terms[row], power);
    }
  }

  [[nodiscard]] Moments moments_of(int begin, int end, double middle) const {
    const periods::Curve& curve = task_.curve;
    const double per_baseline = 1 / curve.baseline;
    Complex<V> lanes[kSums][kTerms] = {};
    // A few vectors at a time, and then one sum at a time, so that its moments stay in registers.
    constexpr int kRows = 16;
    for (; begin < end; begin += kRows * kLanes<double>) {
      Complex<V> terms[kSums][kRows];
      V distances[kRows];
      int rows = 0;
      LanePoints::each(
          begin, std::min(end, begin + kRows * kLanes<double>), [&](const auto& point) {
            const V time = point.of(curve.time);
            const Complex<V> z = phasor(product_in_turns(time, splat<V>(centre_)));
            const Complex<V> weighted = terms[kWeights][rows] = scaled(z, point.weight(curve));
            terms[kValues][rows] = scaled(weighted, point.of(curve.value));
            terms[kDoubled][rows] = weighted * z;
            distances[rows++] = (time - middle) * per_baseline;
          });
      for (int sum = 0; sum < kSums; ++sum) add_moments(terms[sum], distances, rows, lanes[sum]);
    }
    Moments moments{};
    for (int sum = 0; sum < kSums; ++sum) {
      for (int k = 0; k < kTerms; ++k)
        moments.of[sum][k] = {lane_sum(lanes[sum][k].re), lane_sum(lanes[sum][k].im)};
    }
    return moments;
  }

  [[nodiscard]] Complex<double> moved(int band, Sum sum, double shift) const {
    const double angle = kTau * shift * task_.curve.baseline;
    Complex<double> total{};
    for (int stretch = 0; stretch < kStretches; ++stretch) {
      const Complex<double>* moments = stretches_[band * kStretches + stretch].of[sum];
      Complex<double> series = moments[kTerms - 1];
      for (int k = kTerms - 1; k > 0; --k)
        series = moments[k - 1] + series * Complex<double>{0, angle / k};
      total = total + series * phasor(wrapped(shift * time_at(stretch + 0.5)));
    }
    return total;
  }

  const periods::Task& task_;
  double centre_;
  std::vector<Moments> stretches_;  ///< By band.
};

}  // namespace epicycle::EPICYCLE_ISA
