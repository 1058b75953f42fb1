#include "fft/lane_plan.hpp"

#include <bit>

#include "runtime/turns.hpp"

namespace epicycle::fft {

std::int64_t smooth_size(std::int64_t least, int multiple) {
  const std::int64_t factor = ceil_div(least, multiple);
  auto best = static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(factor));
  for (std::int64_t fives = 1; fives < best; fives *= 5) {
    for (std::int64_t odd = fives; odd < best; odd *= 3) {
      std::int64_t size = odd;
      while (size < factor) size *= 2;
      best = std::min(best, size);
    }
  }
  return best * multiple;
}

template <class T>
LanePlan<T>::LanePlan(int size) : slots_(size) {
  twiddles_.reserve(size);
  int known = 1;  // Outputs whose slots are filled in.
  int run = size;
  for (int radix = 0; (radix = radix_for(run)) != 0; run /= radix, known *= radix) {
    for (int j = 0; j < run / radix; ++j) {
      for (int r = 1; r < radix; ++r) {
        const auto root = phasor(wrapped(static_cast<double>(r) * j / run));
        twiddles_.push_back({static_cast<T>(root.re), static_cast<T>(root.im)});
      }
    }
    for (int k = known; k < known * radix; ++k) slots_[k] = slots_[k - known] + run / radix;
  }
  for (int k = known; k < size; ++k) slots_[k] = slots_[k - known] + 1;
}

template class LanePlan<float>;
template class LanePlan<double>;

}  // namespace epicycle::fft
