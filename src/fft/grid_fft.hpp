// FFTs of whole grids of any size: by cuFFT, which is loaded on first use, or by the lane FFT.
#pragma once

#include <span>

#include "epicycle/detail/butterflies.hpp"
#include "runtime/call.hpp"
#include "runtime/host.hpp"

EPICYCLE_IN_EVERY_ISA(template <class T>
                      void exported_transform_squares(Call& call, Complex<T>* squares, int side,
                                                      std::int64_t count, Direction direction))

namespace epicycle::fft {

/// In place, on `count` grids of this shape that lie end to end.
template <class T>
void transform_grids_on_gpu(Call& call, Complex<T>* grids, std::span<const int> shape,
                            std::int64_t count, Direction direction);

template <class T>
void transform_squares(Call& call, Complex<T>* squares, int side, std::int64_t count,
                       Direction direction) {
  if (count == 0 || side == 1) return;
  if constexpr (kWithCuda) {
    const int shape[] = {side, side};
    if (call.on_gpu()) return transform_grids_on_gpu(call, squares, shape, count, direction);
  }
  EPICYCLE_FOR_HOST_ISA(exported_transform_squares(call, squares, side, count, direction));
}

}  // namespace epicycle::fft
