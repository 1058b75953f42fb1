// FFTs of whole grids on a GPU, by cuFFT, which is loaded on first use.
#pragma once

#include <span>

#include "epicycle/detail/butterflies.hpp"
#include "runtime/call.hpp"

namespace epicycle::fft {

/// In place, on `count` grids of this shape that lie end to end.
template <class T>
void transform_grids_on_gpu(Call& call, Complex<T>* grids, std::span<const int> shape,
                            std::int64_t count, Direction direction);

}  // namespace epicycle::fft
