// Moving the rows or columns of a complex array into SIMD lanes, and back.
#pragma once

#include <algorithm>

#include "epicycle/detail/complex.hpp"
#include "runtime/cpu/shuffles.hpp"

namespace epicycle::EPICYCLE_ISA {

/// The line that unzipping two vectors leaves in a lane, and the reverse.
template <class T>
inline constexpr auto kLineIn = [](int lane) {
  constexpr int kHalf = kGroup<T> / 2;
  return lane / kHalf % 2 * (kLanes<T> / 2) + lane / kGroup<T> * kHalf + lane % kHalf;
};

template <class T>
inline constexpr auto kLaneOf = [](int line) {
  int lane = 0;
  while (kLineIn<T>(lane) != line) ++lane;
  return lane;
};

/// Up to a vector's worth of lines. Rows have their elements side by side; columns are side by side
/// themselves. Either way `stride` is the other step, in complex numbers.
template <class T>
struct Lines {
  using Cell = Complex<Vector<T>>;
  static constexpr int kWidth = kLanes<T>;

  Complex<T>* first;
  std::int64_t stride;
  int count;
  bool rows;

  /// Calls take(i, cell) with element i of every line. Spare lanes are zero.
  template <class Take>
  EPICYCLE_INLINE void read(int length, Take take) const {
    if (!rows) {
      for (int i = 0; i < length; ++i) {
        Vector<T> pair[2];
        __builtin_prefetch(first + (i + kAhead) * stride);
        get(first + i * stride, count, pair);
        take(i, in_line_order({unzipped<0>(pair[0], pair[1]), unzipped<1>(pair[0], pair[1])}));
      }
      return;
    }
    for (int i = 0; i < length; i += kWidth / 2) {
      const int size = std::min(kWidth / 2, length - i);
      Vector<T> block[kWidth];
      if (count == kWidth && size == kWidth / 2) {
        EPICYCLE_UNROLL
        for (int line = 0; line < kWidth; ++line) block[line] = load(&first[line * stride + i].re);
        transpose(block);
        EPICYCLE_UNROLL
        for (int k = 0; k < kWidth / 2; ++k) take(i + k, Cell{block[2 * k], block[2 * k + 1]});
      } else {
        for (int k = 0; k < size; ++k) take(i + k, gathered(i + k));
      }
    }
  }

  /// Element i of every line becomes give(i).
  template <class Give>
  EPICYCLE_INLINE void write(int length, Give give) const {
    if (!rows) {
      for (int i = 0; i < length; ++i) {
        const Cell cell = in_zip_order(give(i));
        const Vector<T> pair[] = {zipped<0>(cell.re, cell.im), zipped<1>(cell.re, cell.im)};
        __builtin_prefetch(first + (i + kAhead) * stride, 1);
        put(pair, count, first + i * stride);
      }
      return;
    }
    for (int i = 0; i < length; i += kWidth / 2) {
      const int size = std::min(kWidth / 2, length - i);
      Vector<T> block[kWidth];
      if (count == kWidth && size == kWidth / 2) {
        EPICYCLE_UNROLL
        for (int k = 0; k < kWidth / 2; ++k) {
          const Cell cell = give(i + k);
          block[2 * k] = cell.re;
          block[2 * k + 1] = cell.im;
        }
        transpose(block);
        EPICYCLE_UNROLL
        for (int line = 0; line < kWidth; ++line) store(&first[line * stride + i].re, block[line]);
      } else {
        for (int k = 0; k < size; ++k) scatter(give(i + k), i + k);
      }
    }
  }

 private:
  static constexpr int kAhead = 12;

  EPICYCLE_INLINE static Cell in_line_order(const Cell& cell) {
    return {shuffled<kLaneOf<T>>(cell.re, cell.re), shuffled<kLaneOf<T>>(cell.im, cell.im)};
  }

  EPICYCLE_INLINE static Cell in_zip_order(const Cell& cell) {
    return {shuffled<kLineIn<T>>(cell.re, cell.re), shuffled<kLineIn<T>>(cell.im, cell.im)};
  }

  EPICYCLE_INLINE static void get(const Complex<T>* source, int size, Vector<T> (&pair)[2]) {
    Complex<T> padded[kWidth];
    if (size < kWidth) {
      for (int k = 0; k < kWidth; ++k) padded[k] = k < size ? source[k] : Complex<T>{};
      source = padded;
    }
    pair[0] = load(&source[0].re);
    pair[1] = load(&source[kWidth / 2].re);
  }

  EPICYCLE_INLINE static void put(const Vector<T> (&pair)[2], int size, Complex<T>* target) {
    Complex<T> padded[kWidth];
    Complex<T>* whole = size < kWidth ? padded : target;
    store(&whole[0].re, pair[0]);
    store(&whole[kWidth / 2].re, pair[1]);
    if (size < kWidth) std::copy_n(padded, size, target);
  }

  [[nodiscard]] Cell gathered(int i) const {
    Cell cell{};
    for (int line = 0; line < count; ++line) {
      cell.re[line] = first[line * stride + i].re;
      cell.im[line] = first[line * stride + i].im;
    }
    return cell;
  }

  void scatter(const Cell& cell, int i) const {
    for (int line = 0; line < count; ++line)
      first[line * stride + i] = {cell.re[line], cell.im[line]};
  }
};

/// The next lines of `left` that remain.
template <class T>
Lines<T> lines_at(const Complex<T>* first, std::int64_t stride, std::int64_t left, bool rows) {
  return {const_cast<Complex<T>*>(first), stride,
          static_cast<int>(std::min<std::int64_t>(left, kLanes<T>)), rows};
}

/// cell · factor, conjugated if `sign` is -1. The lane FFT is built in one direction only, and
/// conjugating before and after gives the other.
template <class V, class T>
EPICYCLE_INLINE Complex<V> signed_scaled(const Complex<V>& cell, T factor, T sign) {
  return {cell.re * factor, cell.im * (factor * sign)};
}

/// By members, since GCC copies the whole struct in halves that stall the loads after them.
template <class V>
EPICYCLE_INLINE void assign(Complex<V>& target, const Complex<V>& source) {
  target.re = source.re;
  target.im = source.im;
}

}  // namespace epicycle::EPICYCLE_ISA
