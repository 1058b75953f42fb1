// A thread's share of a window: a few rows of one column, so that a warp's accesses are runs.
#pragma once

#include "imaging/windows.hpp"

namespace epicycle::imaging::gpu {

/// 0 <= index < count
__device__ __forceinline__ bool within(int index, int count) {
  return static_cast<unsigned>(index) < static_cast<unsigned>(count);
}

template <class T>
using Pair = std::conditional_t<sizeof(T) == sizeof(float), float2, double2>;

/// For results that will not be read again soon, so that they do not push the image out of cache.
template <class T>
__device__ __forceinline__ void store_streaming(Complex<T>* target, Complex<T> value) {
  __stcs(reinterpret_cast<Pair<T>*>(target), Pair<T>{value.re, value.im});
}

/// One column of a window.
template <class T>
class Column {
 public:
  __device__ Column(const Extraction<T>& job, const Anchor<T>& anchor, int column)
      : job_(job),
        anchor_(anchor),
        in_window_(within(column, job.frame.window)),
        has_left_(in_window_ && within(anchor.x + column, job.frame.width)),
        has_right_(in_window_ && within(anchor.x + column + 1, job.frame.width)),
        pixels_(job.images + anchor.image * job.frame.pixels() +
                std::int64_t{anchor.y} * job.frame.width + (anchor.x + column)),
        factors_(job.factor.data == nullptr ? nullptr
                                            : job.factor.window(job.frame, anchor) + column) {}

  /// Whether these rows touch no edge of the window or the image, and so need no checks.
  [[nodiscard]] __device__ __forceinline__ bool is_whole(int top, int rows) const {
    return has_left_ && has_right_ && top >= 0 && top + rows <= job_.frame.window &&
           anchor_.y + top >= 0 && anchor_.y + top + rows < job_.frame.height;
  }

  /// Zero outside the window or the image.
  template <bool Whole, int Rows>
  __device__ __forceinline__ void interpolate(int top, Complex<T> (&strip)[Rows]) const {
    const Frame& frame = job_.frame;
    const Complex<T>* pixel = pixels_ + std::int64_t{top} * frame.width;
    const T right = job_.scale * anchor_.right;
    Complex<T> across[Rows + 1];
#pragma unroll
    for (int i = 0; i <= Rows; ++i, pixel += frame.width) {
      const bool exists = within(anchor_.y + top + i, frame.height);
      across[i] =
          scaled(Whole || (exists && has_left_) ? pixel[0] : Complex<T>{}, job_.scale - right) +
          scaled(Whole || (exists && has_right_) ? pixel[1] : Complex<T>{}, right);
    }
    const T sign = job_.conjugates ? -1 : 1;
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      const Complex<T> value{
          across[i].re * (1 - anchor_.down) + across[i + 1].re * anchor_.down,
          across[i].im * (sign - sign * anchor_.down) + across[i + 1].im * (sign * anchor_.down)};
      strip[i] = Whole || within(top + i, frame.window) ? value : Complex<T>{};
    }
  }

  template <bool Whole, int Rows>
  __device__ __forceinline__ void load_factors(int repeat, int top,
                                               Complex<T> (&strip)[Rows]) const {
    // NOLINTNEXTLINE(clang-analyzer-core.NullPointerArithm): only called if there are factors.
    const Complex<T>* factor = factors_ + repeat * job_.factor.area() + top * job_.factor.side;
#pragma unroll
    for (int i = 0; i < Rows; ++i, factor += job_.factor.side) {
      strip[i] =
          Whole || (in_window_ && within(top + i, job_.frame.window)) ? *factor : Complex<T>{};
    }
  }

 private:
  const Extraction<T>& job_;
  Anchor<T> anchor_;
  bool in_window_;
  bool has_left_;
  bool has_right_;
  const Complex<T>* pixels_;
  const Complex<T>* factors_;
};

}  // namespace epicycle::imaging::gpu
