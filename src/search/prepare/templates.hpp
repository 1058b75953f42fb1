// The shapes that the matched filter looks for.
#pragma once

#include "runtime/turns.hpp"
#include "search/statistics/matched_filter.hpp"

namespace epicycle::periods {

/// Whether a bin's centre is in an eclipse around phase `half_turns` / 2. In integers, since
/// centres often fall exactly on the eclipse's edges, of which only the first counts.
EPICYCLE_INLINE bool eclipsed(int bin, int bins, int twentieths, int half_turns) {
  const int turn = 40 * bins;
  const int from_ingress = 20 * (2 * bin + 1) + (twentieths + 20 * half_turns) * bins;
  return from_ingress % turn < 2 * twentieths * bins;
}

/// A sinusoid; five sawtooths; and eclipses of one to four twentieths of a turn, each without and
/// with a secondary of half the depth.
EPICYCLE_INLINE double template_height(int shape, int bin, int bins) {
  constexpr int kSawtooths = 5;
  constexpr double kRises[kSawtooths] = {0.1, 0.2, 0.35, 0.5, 0.65};
  const double phase = (bin + 0.5) / bins;
  if (shape == 0) return phasor(wrapped(phase)).im;
  if (shape <= kSawtooths)
    return smaller(phase / kRises[shape - 1], (1 - phase) / (1 - kRises[shape - 1]));
  const int eclipse = shape - 1 - kSawtooths;
  const int width = 1 + eclipse / 2;
  if (eclipsed(bin, bins, width, 0)) return -1;
  return eclipse % 2 == 1 && eclipsed(bin, bins, width, 1) ? -0.5 : 0;
}

/// See Folding::templates.
EPICYCLE_INLINE void write_templates(int bins, double* templates) {
  for (int shape = 0; shape < kTemplates; ++shape) {
    const auto height = [&](int bin) -> double& { return templates[bin * kTemplates + shape]; };
    double mean = 0;
    for (int bin = 0; bin < bins; ++bin)
      mean += (height(bin) = template_height(shape, bin, bins)) / bins;
    double squares = 0;
    for (int bin = 0; bin < bins; ++bin) squares += (height(bin) - mean) * (height(bin) - mean);
    // An eclipse can fall between the centres of coarse bins.
    const double gain = squares > 1e-20 ? 1 / std::sqrt(squares) : 0;
    for (int bin = 0; bin < bins; ++bin)
      height(bins + bin) = height(bin) = (height(bin) - mean) * gain;
  }
}

}  // namespace epicycle::periods
