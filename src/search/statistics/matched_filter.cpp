#include "search/statistics/matched_filter.hpp"

#include <cmath>
#include <numeric>
#include <vector>

#include "runtime/turns.hpp"

namespace epicycle::periods {
namespace {

constexpr double kRises[] = {0.1, 0.2, 0.35, 0.5, 0.65};
constexpr int kEclipseTwentieths[] = {1, 2, 3, 4};
constexpr double kSecondaryDepths[] = {0, 0.5};
static_assert(1 + std::size(kRises) + std::size(kEclipseTwentieths) * std::size(kSecondaryDepths) ==
              kTemplates);

/// Whether a bin's centre is in an eclipse around phase `half_turns` / 2. In integers, since
/// centres often fall exactly on the eclipse's edges, of which only the first counts.
bool eclipsed(int bin, int bins, int twentieths, int half_turns) {
  const int turn = 40 * bins;
  const int from_ingress = 20 * (2 * bin + 1) + (twentieths + 20 * half_turns) * bins;
  return from_ingress % turn < 2 * twentieths * bins;
}

}  // namespace

void write_templates(int bins, double* templates) {
  auto write = [&, shape = 0](auto at_bin) mutable {
    std::vector<double> heights(bins);
    for (int bin = 0; bin < bins; ++bin) heights[bin] = at_bin(bin, (bin + 0.5) / bins);
    const double mean = std::reduce(heights.begin(), heights.end()) / bins;
    double squares = 0;
    for (const double height : heights) squares += (height - mean) * (height - mean);
    // An eclipse can fall between the centres of coarse bins.
    const double gain = squares > 1e-20 ? 1 / std::sqrt(squares) : 0;
    for (int i = 0; i < 2 * bins; ++i)
      templates[i * kTemplates + shape] = (heights[i % bins] - mean) * gain;
    ++shape;
  };
  write([](int, double phase) { return std::sin(kTau * phase); });
  for (const double rise : kRises) {
    write([&](int, double phase) { return std::min(phase / rise, (1 - phase) / (1 - rise)); });
  }
  for (const int width : kEclipseTwentieths) {
    for (const double secondary : kSecondaryDepths) {
      write([&](int bin, double) {
        return eclipsed(bin, bins, width, 0) ? -1 : eclipsed(bin, bins, width, 1) ? -secondary : 0;
      });
    }
  }
}

}  // namespace epicycle::periods
