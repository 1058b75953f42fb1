#include "fft/lane_plan.hpp"

#include "runtime/turns.hpp"

namespace epicycle::fft {

template <class T>
LanePlan<T>::LanePlan(int size) : size_(size) {
  twiddles_.reserve(size);
  for (int n = size; n > kLargestLeaf; n /= 4) {
    for (int j = 0; j < n / 4; ++j) {
      for (int r = 1; r < 4; ++r) {
        const auto root = phasor(wrapped(static_cast<double>(r) * j / n));
        twiddles_.push_back({static_cast<T>(root.re), static_cast<T>(root.im)});
      }
    }
  }
}

template <class T>
int LanePlan<T>::mode_at(int slot) const {
  int mode = 0;
  int place = 1;
  for (int n = size_; n > kLargestLeaf; n /= 4, place *= 4) {
    mode += slot / (n / 4) * place;
    slot %= n / 4;
  }
  return mode + slot * place;
}

template class LanePlan<float>;
template class LanePlan<double>;

}  // namespace epicycle::fft
