// The spreading kernel, designed once on the host and evaluated on any device.
#pragma once

#include "runtime/turns.hpp"

namespace epicycle::nufft {

/// A Kaiser-Bessel window `taps` cells wide with a peak of 1, shaped for a transform that keeps the
/// central `kept_share` of its modes (Beatty, Nishimura and Pauly 2005).
class KaiserBessel {
 public:
  KaiserBessel(int taps, double kept_share);

  /// The window `distance` cells from its centre.
  [[nodiscard]] double at(double distance) const;

  /// Its Fourier transform at `frequency` cycles per cell, inside the kept band.
  [[nodiscard]] double transform(double frequency) const;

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

/// The window as one polynomial per tap, in a point's offset. Mirror-image taps share theirs.
template <class T, int Taps>
struct SpreadingKernel {
  static_assert(Taps % 2 == 0);
  static constexpr int kTaps = Taps;
  static constexpr int kPairs = Taps / 2;
  static constexpr int kTerms = sizeof(T) == sizeof(float) ? 4 : 7;

  T even[kTerms][kPairs];  ///< Coefficients of offset^2n, highest first.
  T odd[kTerms][kPairs];   ///< Coefficients of offset^(2n+1).

  static SpreadingKernel fit(const KaiserBessel& window);

  /// The largest error of a kept mode before deconvolution, for one point of unit strength and with
  /// rounding included. For many points, multiply by the sum of their strengths' magnitudes.
  [[nodiscard]] double worst_error(const KaiserBessel& window) const;

  /// Places a point `position` of the way around a grid of 2^log_cells cells.
  EPICYCLE_INLINE static Placement<T> place(Turns position, int log_cells) {
    using Signed = std::make_signed_t<UnsignedOf<T>>;
    constexpr Turns kHalf = Turns{1} << 63;
    constexpr T kUnit = T{1} / static_cast<T>(leading_bits<T>(kHalf));
    const auto from_middle = static_cast<Signed>(leading_bits<T>((position << log_cells) ^ kHalf));
    return {static_cast<std::uint32_t>(position >> (64 - log_cells)) - (kPairs - 1),
            static_cast<T>(from_middle) * kUnit};
  }

  EPICYCLE_INLINE void evaluate(T offset, T (&taps)[Taps]) const {
    const T squared = offset * offset;
    T even_part[kPairs];
    T odd_part[kPairs];
    EPICYCLE_UNROLL
    for (int n = 0; n < kTerms; ++n) {
      for (int i = 0; i < kPairs; ++i) {
        even_part[i] = n == 0 ? even[n][i] : even_part[i] * squared + even[n][i];
        odd_part[i] = n == 0 ? odd[n][i] : odd_part[i] * squared + odd[n][i];
      }
    }
    for (int i = 0; i < kPairs; ++i) {
      taps[i] = even_part[i] + offset * odd_part[i];
      taps[Taps - 1 - i] = even_part[i] - offset * odd_part[i];
    }
  }
};

}  // namespace epicycle::nufft
