// Batches of FFTs and convolutions, from memory to memory. T is float or double.
//
// These run the block FFT on a GPU and the lane FFT on a CPU. Forward is exp(-2πi jk/N), and the
// output is multiplied by `scale`. A call returns when its work has finished.
#pragma once

#include "epicycle/detail/butterflies.hpp"
#include "epicycle/view.hpp"

namespace epicycle::fft {

/// Sizes are the powers of two between these. A GPU's shared memory must hold one transform: an
/// H100's does up to 16384 in float and 8192 in double.
inline constexpr int kSmallestSize = 32;
inline constexpr int kLargestSize = 16384;
inline constexpr int kMostTaps = 4097;

/// Each run of `size` points. `out` may be `in`.
template <class T>
void transform(View<const std::complex<T>> in, View<std::complex<T>> out, int size,
               Direction direction, double scale = 1, const Execution& execution = {});

/// From each run of `size` samples to its size / 2 + 1 bins.
template <class T>
void forward_real(View<const T> in, View<std::complex<T>> out, int size, double scale = 1,
                  const Execution& execution = {});

/// The reverse. The imaginary parts of the first and last bins are ignored.
template <class T>
void inverse_real(View<const std::complex<T>> in, View<T> out, int size, double scale = 1,
                  const Execution& execution = {});

/// Which part of a convolution to keep, as in scipy.signal.convolve.
enum class Mode : std::uint8_t {
  full,   ///< length + taps - 1 samples.
  same,   ///< The central `length`.
  valid,  ///< The length - taps + 1 that need no padding.
};

struct Convolution {
  std::int64_t length = 0;  ///< Of each signal.
  int taps = 0;             ///< Of each filter.
  Mode mode = Mode::full;

  /// Throws unless the fields are in range.
  [[nodiscard]] std::int64_t output_length() const;
};

/// Every signal with every filter, by overlap-save. `out` is signals × filters × output_length().
/// Sample is float, double or a complex of either.
template <class Sample>
void convolve(View<const Sample> signals, View<const Sample> filters, View<Sample> out,
              const Convolution& shape, const Execution& execution = {});

}  // namespace epicycle::fft
