#pragma once

#include <cstdint>
#include <vector>

#include "epicycle/detail/complex.hpp"

namespace epicycle::fft {

/// The least size from `least` on that is `multiple` times twos, threes and fives.
std::int64_t smooth_size(std::int64_t least, int multiple);

/// The tables of a lane FFT (cpu/lane_fft.hpp), which works by decimation in frequency: passes of
/// radix 5 and 3, then of 4, down to butterflies of 4, 8 or 16 points. They serve every instruction
/// set.
template <class T>
class LanePlan {
 public:
  static constexpr int kLargestLeaf = 16;

  /// `size` is smooth, and a multiple of 4.
  explicit LanePlan(int size);

  [[nodiscard]] int size() const { return static_cast<int>(slots_.size()); }

  /// The radix of the pass over runs of `run` points, or 0 if they are leaves.
  static constexpr int radix_for(int run) {
    return run % 5 == 0 ? 5 : run % 3 == 0 ? 3 : run > kLargestLeaf ? 4 : 0;
  }

  /// For each pass in turn, of n points: exp(2πi r j / n) for j < n / radix and, within that, r
  /// from 1 to radix - 1.
  [[nodiscard]] const Complex<T>* twiddles() const { return twiddles_.data(); }

  /// Where the transform leaves each output.
  [[nodiscard]] const int* slots() const { return slots_.data(); }

 private:
  std::vector<Complex<T>> twiddles_;
  std::vector<int> slots_;
};

}  // namespace epicycle::fft
