#pragma once

#include <vector>

#include "epicycle/detail/complex.hpp"

namespace epicycle::fft {

/// The tables of a lane FFT (cpu/lane_fft.hpp): radix-4 passes by decimation in frequency, down to
/// butterflies of 8 or 16 points. They serve every instruction set.
template <class T>
class LanePlan {
 public:
  static constexpr int kLargestLeaf = 16;

  /// `size` is a power of two, 32 or more.
  explicit LanePlan(int size);

  [[nodiscard]] int size() const { return size_; }

  /// For each pass in turn, of n points: exp(2πi r j / n) for j < n/4 and, within that, r = 1,
  /// 2, 3.
  [[nodiscard]] const Complex<T>* twiddles() const { return twiddles_.data(); }

  /// Which output the transform leaves at `slot`.
  [[nodiscard]] int mode_at(int slot) const;

 private:
  int size_;
  std::vector<Complex<T>> twiddles_;
};

}  // namespace epicycle::fft
