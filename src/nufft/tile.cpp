#include "nufft/tile.hpp"

#include <algorithm>

#include "runtime/once.hpp"

namespace epicycle::nufft {

template <class T>
const TileDesign<T>& TileDesign<T>::get() {
  // Never destroyed, since another thread may still be searching when the program exits.
  static auto& design = *new Once<TileDesign>;
  return design.get([] {
    const KaiserBessel window(TileKernel<T>::kTaps, modes_of_tile(4) / 4.0);
    const auto kernel = TileKernel<T>::fit(window);
    return TileDesign{window, kernel, kernel.worst_error(window)};
  });
}

template <class T>
std::vector<T> TileDesign<T>::deconvolution(int cells) const {
  const int half = modes_of_tile(cells) / 2;
  std::vector<T> factors;
  for (int mode = -half; mode < half; ++mode) {
    factors.push_back(static_cast<T>(deconvolution_at(window, mode, cells)));
  }
  return factors;
}

template <class T>
const LaneTile<T>& LaneTile<T>::get(int log_cells) {
  static auto* const tiles = new Once<LaneTile>[kLargestLog + 1];
  return tiles[log_cells].get([cells = 1 << log_cells] {
    LaneTile tile{fft::LanePlan<T>(cells), {}};
    const int kept = modes_of_tile(cells);
    const auto factors = TileDesign<T>::get().deconvolution(cells);
    for (int index = 0; index < kept; ++index) {
      tile.modes.push_back(
          {tile.fft.slots()[(index - kept / 2 + cells) % cells], index, factors[index]});
    }
    std::ranges::sort(tile.modes, {}, &Mode::slot);
    return tile;
  });
}

template struct TileDesign<float>;
template struct TileDesign<double>;
template struct LaneTile<float>;
template struct LaneTile<double>;

}  // namespace epicycle::nufft
