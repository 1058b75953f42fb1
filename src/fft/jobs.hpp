// The checked work that fft.cpp hands to a device.
#pragma once

#include "epicycle/detail/butterflies.hpp"
#include "runtime/call.hpp"
#include "runtime/host.hpp"
#include "runtime/lanes.hpp"

namespace epicycle::fft {

/// Real samples go in pairs, as complex numbers.
template <class T>
struct Batch {
  const Complex<T>* in;
  Complex<T>* out;
  std::int64_t count;
  int size;
  Direction direction;
  bool real;
  T scale;
};

/// Overlap-save. A piece is `size` samples in and `kept` out; a segment, which is one transform, is
/// a complex piece or two real ones.
template <class T>
struct Filtering {
  const T* signals;
  const Complex<T>* spectra;  ///< Of the filters, in natural order and divided by `size`.
  T* out;
  bool real;
  std::int64_t signal_count;
  std::int64_t filter_count;
  std::int64_t length;
  std::int64_t out_length;
  std::int64_t skipped;  ///< Outputs of the full convolution before the first that is wanted.
  int size;
  int kept;

  [[nodiscard]] EPICYCLE_INLINE std::int64_t segments_each() const {
    return ceil_div(out_length, real ? 2 * kept : kept);
  }

  /// The output that element 0 of a piece stands for. Its first size - kept elements have wrapped.
  [[nodiscard]] EPICYCLE_INLINE std::int64_t origin_of(std::int64_t piece) const {
    return piece * kept - (size - kept);
  }
};

/// Filters of `taps`, each padded with zeros to `size`.
template <class T>
struct PadFilters {
  const T* filters;
  Complex<T>* padded;
  bool real;
  int taps;
  int size;

  EPICYCLE_INLINE void operator()(std::int64_t i) const {
    const std::int64_t tap = i / size * taps + i % size;
    if (i % size >= taps) {
      padded[i] = {};
    } else {
      padded[i] =
          real ? Complex<T>{filters[tap], 0} : Complex<T>{filters[2 * tap], filters[2 * tap + 1]};
    }
  }
};

template <class T>
void run_on_gpu(Call& call, const Batch<T>& batch);

template <class T>
void run_on_gpu(Call& call, const Filtering<T>& filtering);

/// The least size of transform that suits a GPU and these filters.
int gpu_segment_size(int taps);

}  // namespace epicycle::fft

EPICYCLE_IN_EVERY_ISA(template <class T> void exported_run(Call& call, const fft::Batch<T>& batch);
                      template <class T>
                      void exported_run(Call& call, const fft::Filtering<T>& filtering))
