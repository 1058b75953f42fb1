// The checked work on windows of images that ptychography.cpp hands to a device.
#pragma once

#include "epicycle/detail/butterflies.hpp"
#include "runtime/call.hpp"
#include "runtime/host.hpp"
#include "runtime/lanes.hpp"

namespace epicycle::imaging {

struct Frame {
  std::int64_t images;
  int height;
  int width;
  int window;
  int repeats;
  unsigned count;  ///< Of positions on each image.

  [[nodiscard]] EPICYCLE_INLINE std::int64_t positions() const { return images * count; }
  [[nodiscard]] EPICYCLE_INLINE std::int64_t pixels() const { return std::int64_t{height} * width; }
};

/// A position as whole pixels and the shares of the next.
template <class T>
struct Anchor {
  int y;
  int x;
  T down;
  T right;
  unsigned image;
  unsigned position;
};

/// An order of anchors: by image, band of rows, and column.
struct Bands {
  Frame frame;

  [[nodiscard]] EPICYCLE_INLINE int rows() const { return larger(8, frame.window / 4); }
  [[nodiscard]] EPICYCLE_INLINE int band_of(int y) const { return (y + frame.window + 1) / rows(); }

  [[nodiscard]] EPICYCLE_INLINE std::uint64_t key(std::uint64_t image, int band, int x) const {
    const std::uint64_t columns = frame.width + frame.window + std::uint64_t{4};
    return (image * (band_of(frame.height) + 1) + band) * columns + (x + frame.window + 2);
  }

  /// The column of a position that is not finite, which so comes first.
  [[nodiscard]] EPICYCLE_INLINE int nowhere() const { return -frame.window - 2; }

  template <class T>
  [[nodiscard]] EPICYCLE_INLINE std::uint64_t key(const Anchor<T>& anchor) const {
    return key(anchor.image, band_of(anchor.y), anchor.x);
  }
};

/// Positions as a call is given them.
struct Positions {
  Frame frame;
  const void* data;
  bool single;
  bool* not_finite;  ///< Set if one is.

  /// A position far off the image is brought to its edge.
  template <class T>
  [[nodiscard]] EPICYCLE_INLINE Anchor<T> anchor(unsigned index) const {
    int whole[2];
    T share[2];
    for (int axis = 0; axis < 2; ++axis) {
      const std::int64_t i = std::int64_t{2} * index + axis;
      const double given =
          single ? static_cast<const float*>(data)[i] : static_cast<const double*>(data)[i];
      if (!(std::abs(given) < kInfinity)) {
        *not_finite = true;
        return {-frame.window - 1, Bands{frame}.nowhere(), 0, 0, 0, 0};
      }
      const double near =
          clamped(given, -frame.window - 1.0, axis == 0 ? frame.height : frame.width);
      whole[axis] = static_cast<int>(std::floor(near));
      share[axis] = static_cast<T>(near - whole[axis]);
    }
    return {whole[0], whole[1], share[0], share[1], index / frame.count, index % frame.count};
  }
};

/// Squares of `side`, each with a window in its middle. An image's positions use its squares in
/// rotation, which covers both a probe for each position and one for all.
template <class T>
struct Stack {
  Complex<T>* data = nullptr;
  int side = 0;
  unsigned per_image = 0;

  [[nodiscard]] EPICYCLE_INLINE std::int64_t area() const { return std::int64_t{side} * side; }
  [[nodiscard]] EPICYCLE_INLINE int margin(const Frame& frame) const {
    return (side - frame.window) / 2;
  }

  /// The first pixel of the window of a position's first repeat.
  [[nodiscard]] EPICYCLE_INLINE Complex<T>* window(const Frame& frame,
                                                   const Anchor<T>& anchor) const {
    const std::int64_t square =
        std::int64_t{anchor.image} * per_image + anchor.position * frame.repeats % per_image;
    return data + square * area() + margin(frame) * (side + std::int64_t{1});
  }
};

/// Sorted by Bands::key, which also lets neighbouring windows find the image in cache.
template <class T>
struct Anchors {
  const Anchor<T>* sorted;

  /// If not, no kernel writes anything. There must be at least one.
  [[nodiscard]] EPICYCLE_INLINE bool are_finite(const Frame& frame) const {
    return sorted->x != Bands{frame}.nowhere();
  }
};

/// out = scale · window · factor, for each repeat.
template <class T>
struct Extraction {
  Frame frame;
  Anchors<T> anchors;
  const Complex<T>* images;
  Stack<T> factor;  ///< May be empty.
  Stack<T> out;
  bool clears_margins;
  T scale = 1;
  bool conjugates = false;  ///< The window.
};

/// images (+)= scale · the transposed interpolation of Σ_repeats conj(factor) · in.
///
/// Each part of an image has one owner, which finds the windows that reach it and adds them in a
/// fixed order.
template <class T>
struct Deposition {
  Frame frame;
  Anchors<T> anchors;
  Stack<T> in;
  Stack<T> factor;  ///< May be empty.
  Complex<T>* images;
  bool adds;
  T scale = 1;
};

/// Equal keys stay in the order given.
template <class T>
void sort_on_gpu(Call& call, const Positions& positions, Anchor<T>* sorted);

template <class T>
void run_on_gpu(Call& call, const Extraction<T>& job);

template <class T>
void run_on_gpu(Call& call, const Deposition<T>& job);

/// The extraction and then each square's forward FFT, in one kernel. False if they do not fit.
template <class T>
bool extract_far_on_gpu(Call& call, const Extraction<T>& job);

/// The windows of `count` squares' inverse FFTs, likewise.
template <class T>
bool crop_from_far_on_gpu(Call& call, const Complex<T>* squares, int side, std::int64_t count,
                          int window, Complex<T>* out);

}  // namespace epicycle::imaging

EPICYCLE_IN_EVERY_ISA(template <class T>
                      void exported_run(Call& call, const imaging::Extraction<T>& job);
                      template <class T>
                      void exported_run(Call& call, const imaging::Deposition<T>& job))
