#include "nufft/tile.hpp"

#include <gtest/gtest.h>

#include "fft/cpu/lane_fft.hpp"
#include "nufft/cpu/lane_spread.hpp"
#include "support.hpp"

namespace epicycle::testing {
namespace {

/// The largest error of a tile of one point, which is the worst case, as a share of the bound.
template <class T>
double share_of_bound(double position, int log_cells) {
  constexpr int kTaps = nufft::TileKernel<T>::kTaps;
  const auto& design = nufft::TileDesign<T>::get();
  const auto& tile = nufft::LaneTile<T>::get(log_cells);
  const int cells = 1 << log_cells;
  std::vector<Complex<baseline::Vector<T>>> grid(cells + kTaps);
  baseline::Footprint<T, kTaps> footprint{};
  footprint.place(design.kernel, to_fixed_point(position), log_cells);
  footprint.spread({splat<baseline::Vector<T>>(1), baseline::Vector<T>{}}, grid.data());
  baseline::wrap_overhang(grid.data(), cells, cells + kTaps);
  baseline::LaneFFT<T, Direction::inverse>::transform(tile.fft, grid.data(), cells);
  double worst = 0;
  for (const auto [slot, index, deconvolution] : tile.modes) {
    const int mode = index - nufft::modes_of_tile(cells) / 2;
    const Exact found = Exact(grid[slot].re[0], grid[slot].im[0]) * Exact(deconvolution);
    const auto error = std::abs(found - exact_phasor(static_cast<long double>(position) * mode));
    worst = std::max(worst, static_cast<double>(error) / (design.error * deconvolution));
  }
  return worst;
}

template <class T>
void check_bound() {
  double worst = 0;
  for (const int log_cells : {5, 8, 11}) {
    for (const double position : uniform(100, -0.5, 0.5, log_cells)) {
      worst = std::max(worst, share_of_bound<T>(position, log_cells));
    }
  }
  EXPECT_LT(worst, 1);
  EXPECT_GT(worst, 0.3);
}

TEST(Tile, TheErrorBoundHoldsAndIsTightInFloat32) { check_bound<float>(); }
TEST(Tile, TheErrorBoundHoldsAndIsTightInFloat64) { check_bound<double>(); }

}  // namespace
}  // namespace epicycle::testing
