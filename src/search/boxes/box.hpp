// Boxes whose bins follow the period, for every device.
//
// Points are added to their bins as integers, so that the order of adding cannot change a result.
// T is float for a scan, with 32-bit words, or double with 64-bit words.
#pragma once

#include <algorithm>

#include "runtime/call.hpp"
#include "runtime/host.hpp"
#include "search/axis.hpp"

namespace epicycle::periods {

/// The bins and the boxes at each frequency.
struct BoxRule {
  static constexpr int kMostWidths = 256;

  /// The narrowest box's share of a turn is `duty` at one cycle a day, and lies within these
  /// limits.
  double duty;
  double least_duty;
  double most_duty;
  bool keplerian;  ///< It grows as f^(2/3), like a transit's. Otherwise it lasts a fixed time.
  int oversample;  ///< Bins to the narrowest box.
  double widest;   ///< No box takes more than this share of the bins.
  double lowest_frequency;  ///< Any under this folds as this does: not at all.

  bool either_way;  ///< Bumps count as well as dips.
  bool likelihood;
  int width_count;
  int widths[kMostWidths];  ///< In bins, rising.

  /// The rungs are the powers of two and 1.5 times them.
  EPICYCLE_INLINE static double rung_under(double frequency) {
    return bit_cast<double>(bit_cast<std::uint64_t>(frequency) & ~std::uint64_t{0} << 51);
  }

  [[nodiscard]] EPICYCLE_INLINE double duty_at(double frequency) const {
    const auto rung = static_cast<float>(rung_under(frequency));
    return clamped(duty * (keplerian ? cbrtf(rung * rung) : frequency), least_duty, most_duty);
  }

  /// If this is not whole, the last bin is a short one.
  [[nodiscard]] EPICYCLE_INLINE double bins_per_turn(double frequency) const {
    const double bins = oversample / duty_at(frequency);
    return keplerian ? std::rint(bins) : bins;
  }
};

/// How a turn is cut at one trial.
struct BoxBins {
  EPICYCLE_INLINE BoxBins(const BoxRule& rule, double asked)
      : frequency(larger(asked, rule.lowest_frequency)),
        per_turn(rule.bins_per_turn(frequency)),
        count(static_cast<int>(std::ceil(per_turn))),
        widest(smaller(static_cast<int>(rule.widest * count),
                       smaller(count - 1, rule.widths[rule.width_count - 1]))) {}

  /// Quick within a rung.
  EPICYCLE_INLINE void move_to(const BoxRule& rule, double asked) {
    if (rule.keplerian && asked >= rule.lowest_frequency &&
        BoxRule::rung_under(asked) == BoxRule::rung_under(frequency)) {
      frequency = asked;
    } else {
      *this = BoxBins(rule, asked);
    }
  }

  [[nodiscard]] EPICYCLE_INLINE int of(double time) const {
#ifdef __CUDA_ARCH__
    // Additions that round down run four times as fast as conversions.
    const double turns = __dmul_rn(time, frequency);
    constexpr double kWhole = 0x1.8p52;
    const double phase = turns - (__dadd_rd(turns, kWhole) - kWhole);
    return __double2loint(__dadd_rd(phase * per_turn, kWhole));
#else
    const double turns = time * frequency;
    return static_cast<int>((turns - std::floor(turns)) * per_turn);
#endif
  }

  /// Edges, counting those that a box reaches by running on past the end of the turn.
  [[nodiscard]] EPICYCLE_INLINE int edges() const { return count + widest + 1; }

  double frequency;
  double per_turn;
  int count;
  int widest;
};

/// A point's weight, and its weight times its value; or their sums.
template <class T>
struct alignas(2 * sizeof(T)) BoxWords {
  using Word = std::make_signed_t<UnsignedOf<T>>;
  /// The weights add up to this. The products add up to 0, and their sizes to this.
  static constexpr double kWhole = sizeof(T) == sizeof(float) ? 0x1p29 : 0x1p61;

  Word weight;
  Word product;
};

template <class T>
struct BoxPoints {
  const double* time;
  const BoxWords<T>* words;
  int size;
  T product_unit;  ///< Makes Σ weight · value² = 1.
  T least_share;   ///< A box with less of the weight than this is empty.
};

/// For a box with the share r of the weight and the weighted sum s, the share of the variance that
/// it explains; or for the likelihood, that over 1 - r. It is negative for the wrong sign.
template <class V>
EPICYCLE_INLINE V box_strength(const V& r, const V& s, bool either_way, bool likelihood,
                               Scalar<V> least_share) {
  const V rest = 1 - r;
  const V spread = r * rest;
  const V strength =
      s * (either_way ? s : larger(s, -s)) * reciprocal(likelihood ? spread * rest : spread);
  return spread > least_share ? strength : V{};
}

/// Trials that are scanned together.
struct BoxRun {
  Axis axis;
  std::int64_t first;
  int count;
};

/// Those of its lowest frequency.
inline int most_edges(const BoxRule& rule, const BoxRun& run) {
  const double* list = run.axis.list;
  const double lowest = list != nullptr
                            ? *std::min_element(list + run.first, list + run.first + run.count)
                            : run.axis.frequency(run.first);
  return BoxBins(rule, lowest).edges();
}

template <class T>
class Timeline;

/// Both write each trial's best strength, run after run, to the host's `strengths`. A CPU's
/// `timeline` may be null.
template <class T>
void scan_boxes_on_gpu(int gpu, const BoxRule& rule, const BoxPoints<T>& points,
                       std::span<const BoxRun> runs, T* strengths);

}  // namespace epicycle::periods

EPICYCLE_IN_EVERY_ISA(template <class T> void exported_scan_boxes(
    const periods::BoxRule& rule, const periods::BoxPoints<T>& points,
    const periods::Timeline<T>* timeline, const periods::BoxRun& run, T* strengths))
