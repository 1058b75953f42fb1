#include "fft/cpu/lane_fft.hpp"

#include <gtest/gtest.h>

#include "support.hpp"

namespace epicycle::testing {
namespace {

template <class T, Direction Sign>
void check(int size, int filled) {
  using FFT = baseline::LaneFFT<T, Sign>;
  const fft::LanePlan<T> plan(size);
  const auto noise = uniform(2 * static_cast<std::size_t>(size), -1, 1, size);
  std::vector<Complex<T>> input(size);
  std::vector<typename FFT::Cell> cells(size);
  for (std::ptrdiff_t i = 0; i < size; ++i) {
    if (i < filled) input[i] = {static_cast<T>(noise[2 * i]), static_cast<T>(noise[2 * i + 1])};
    cells[i].re[1] = i < filled ? input[i].re : T{kNaN};
    cells[i].im[1] = input[i].im;
  }
  filled < size ? FFT::transform(plan, cells.data(), filled) : FFT::transform(plan, cells.data());
  for (int mode = 0; mode < size; mode += 1 + size / 100) {
    const int slot = plan.slots()[mode];
    const Exact expected = direct_dft(input, mode, static_cast<int>(Sign));
    EXPECT_LT(std::abs(Exact(cells[slot].re[1], cells[slot].im[1]) - expected),
              16 * std::numeric_limits<T>::epsilon() * std::sqrt(size))
        << size << " points, " << filled << " filled, slot " << slot;
    EXPECT_EQ(cells[slot].re[0], 0);
  }
}

TEST(LaneFFT, MatchesTheDirectSumAndNeverReadsPastWhatIsFilled) {
  for (int size = 32; size <= 2048; size *= 2) {
    for (const int filled : {1, size / 3, size / 2, size - 3, size}) {
      check<float, Direction::inverse>(size, filled);
      check<double, Direction::forward>(size, filled);
    }
  }
}

TEST(LaneFFT, TakesThreesAndFives) {
  for (int size = 4; size <= 1000; size = static_cast<int>(fft::smooth_size(size + 1, 4))) {
    check<float, Direction::forward>(size, size);
    check<double, Direction::inverse>(size, size);
  }
}

}  // namespace
}  // namespace epicycle::testing
