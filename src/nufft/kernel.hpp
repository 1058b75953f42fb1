// The spreading kernel, designed once on the host and evaluated on any device.
#pragma once

#include <functional>

#include "runtime/turns.hpp"

namespace epicycle::nufft {

/// A Kaiser-Bessel window `taps` cells wide with a peak of 1, shaped for a transform that keeps the
/// central `kept_share` of its modes (Beatty, Nishimura and Pauly 2005).
class KaiserBessel {
 public:
  KaiserBessel(int taps, double kept_share);

  /// The window `distance` cells from its centre.
  [[nodiscard]] double operator()(double distance) const;

  /// Its Fourier transform at `frequency` cycles per cell, inside the kept band.
  [[nodiscard]] EPICYCLE_INLINE double transform(double frequency) const {
    const double angle = kTau * half_width_ * frequency;
    const double root = std::sqrt(beta_ * beta_ - angle * angle);
    const double growth = std::exp(root);
    return half_width_ * (growth * growth - 1) / (growth * root * peak_);
  }

  /// The relative error that aliasing leaves in the worst kept mode, over all places of a point.
  static double aliasing(int taps, double kept_share);

  /// How much more deconvolution magnifies the last kept mode than the first.
  static double contrast(int taps, double kept_share);

  [[nodiscard]] double kept_share() const { return kept_share_; }

 private:
  double half_width_;
  double kept_share_;
  double beta_;
  double peak_;
};

/// Where a point falls on a periodic grid.
template <class T>
struct Placement {
  std::uint32_t first;  ///< The cell of its first tap, before wrapping.
  T offset;             ///< Its place between two cells, from -1 to 1.
};

/// Placement::offset, from the leading bits of the share of a cell.
template <class T>
EPICYCLE_INLINE T offset_at(UnsignedOf<T> share) {
  constexpr UnsignedOf<T> kHalf = leading_bits<T>(Turns{1} << 63);
  return static_cast<T>(static_cast<std::make_signed_t<UnsignedOf<T>>>(share ^ kHalf)) *
         (T{1} / static_cast<T>(kHalf));
}

/// The window as one polynomial per tap, in a point's offset. Mirror-image taps share theirs.
template <class T, int Taps>
struct SpreadingKernel {
  static_assert(Taps % 2 == 0);
  static constexpr int kTaps = Taps;
  static constexpr int kPairs = Taps / 2;
  static constexpr int kTerms = sizeof(T) == sizeof(float) ? 4 : 7;

  T even[kTerms][kPairs];  ///< Coefficients of offset^2n, highest first.
  T odd[kTerms][kPairs];   ///< Coefficients of offset^(2n+1).

  /// To any window that is even, and smooth within each cell.
  static SpreadingKernel fit(const std::function<double(double)>& window);

  /// The largest error of a kept mode before deconvolution, for one point of unit strength and with
  /// rounding included. For many points, multiply by the sum of their strengths' magnitudes.
  [[nodiscard]] double worst_error(const KaiserBessel& window) const;

  /// Places a point `position` of the way around a grid of 2^log_cells cells.
  EPICYCLE_INLINE static Placement<T> place(Turns position, int log_cells) {
    return {static_cast<std::uint32_t>(position >> (64 - log_cells)) - (kPairs - 1),
            offset_at<T>(leading_bits<T>(position << log_cells))};
  }

  /// For one point, or one in each lane.
  template <class V>
  EPICYCLE_INLINE void evaluate(const V& offset, V (&taps)[Taps]) const {
    const V squared = offset * offset;
    V even_part[kPairs];
    V odd_part[kPairs];
    EPICYCLE_UNROLL
    for (int n = 0; n < kTerms; ++n) {
      for (int i = 0; i < kPairs; ++i) {
        even_part[i] = n == 0 ? even[n][i] - V{} : even_part[i] * squared + even[n][i];
        odd_part[i] = n == 0 ? odd[n][i] - V{} : odd_part[i] * squared + odd[n][i];
      }
    }
    for (int i = 0; i < kPairs; ++i) {
      taps[i] = even_part[i] + offset * odd_part[i];
      taps[Taps - 1 - i] = even_part[i] - offset * odd_part[i];
    }
  }
};

/// The widths that kernels are built for are the even ones between these.
inline constexpr int kNarrowest = 4;
template <class T>
inline constexpr int kWidest = sizeof(T) == sizeof(float) ? 8 : 16;

/// Returns use(std::integral_constant<int, width>).
template <class T, int Width = kNarrowest, class Use>
auto with_width(int width, Use use) {
  if constexpr (Width < kWidest<T>) {
    if (width > Width) return with_width<T, Width + 2>(width, use);
  }
  return use(std::integral_constant<int, Width>{});
}

}  // namespace epicycle::nufft
