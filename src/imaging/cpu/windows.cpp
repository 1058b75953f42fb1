// Windows a row at a time, as runs of real numbers. Compiled once per instruction set.
#include "imaging/windows.hpp"

#include <algorithm>

#include "runtime/cpu/scratch.hpp"
#include "runtime/cpu/shuffles.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

using namespace imaging;

constexpr std::int64_t kPixelsPerTask = 1 << 16;

template <class T>
T* numbers(Complex<T>* pixels) {
  return reinterpret_cast<T*>(pixels);
}

/// out (+)= a · b, or conj(a) · b.
template <class T, bool Adds>
void multiply(const Complex<T>* a, bool conjugates, const Complex<T>* b, Complex<T>* out,
              int count) {
  using V = Vector<T>;
  const T sign = conjugates ? -1 : 1;
  const V signs = shuffled<[](int i) { return i % 2 * kLanes<T> + i; }>(-sign - V{}, sign - V{});
  int i = 0;
  for (; i + kLanes<T> / 2 <= count; i += kLanes<T> / 2) {
    const V x = load(&a[i].re);
    const V y = load(&b[i].re);
    const V product = shuffled<[](int k) { return k & ~1; }>(x, x) * y +
                      shuffled<[](int k) { return k | 1; }>(x, x) * signs *
                          shuffled<[](int k) { return k ^ 1; }>(y, y);
    store(&out[i].re, Adds ? load(&out[i].re) + product : product);
  }
  for (; i < count; ++i) {
    const Complex<T> product = Complex<T>{a[i].re, sign * a[i].im} * b[i];
    out[i] = Adds ? out[i] + product : product;
  }
}

/// The `count` pixels of an image's row from `x` on, by way of `spare` if some are outside.
template <class T>
const T* row_of(const Frame& frame, const Complex<T>* image, int y, int x, int count,
                Complex<T>* spare) {
  const bool exists = y >= 0 && y < frame.height;
  const Complex<T>* row = exists ? image + std::int64_t{y} * frame.width : nullptr;
  if (exists && x >= 0 && x + count <= frame.width) return reinterpret_cast<const T*>(row + x);
  for (int i = 0; i < count; ++i)
    spare[i] = exists && x + i >= 0 && x + i < frame.width ? row[x + i] : Complex<T>{};
  return numbers(spare);
}

template <class T>
void clear_margins(const Frame& frame, const Stack<T>& out, Complex<T>* window) {
  const int margin = out.margin(frame);
  Complex<T>* end = window - margin * (out.side + std::int64_t{1});
  Complex<T>* last = end + out.area();
  for (int i = 0; i < frame.window; ++i, window += out.side) {
    std::fill(end, window, Complex<T>{});
    end = window + frame.window;
  }
  std::fill(end, last, Complex<T>{});
}

template <class T>
void extract(const Extraction<T>& job, const Anchor<T>& anchor, Complex<T>* spare) {
  const Frame& frame = job.frame;
  const int width = frame.window;
  const Complex<T>* image = job.images + anchor.image * frame.pixels();
  const Complex<T>* factor = job.factor.data ? job.factor.window(frame, anchor) : nullptr;
  Complex<T>* out = job.out.window(frame, anchor);
  const T up = job.scale * (1 - anchor.down);
  const T down = job.scale * anchor.down;
  const T weights[] = {up * (1 - anchor.right), up * anchor.right, down * (1 - anchor.right),
                       down * anchor.right};

  for (std::int64_t i = 0; i < width; ++i) {
    const T* __restrict above = row_of(frame, image, anchor.y + i, anchor.x, width + 1, spare);
    const T* __restrict below =
        row_of(frame, image, anchor.y + i + 1, anchor.x, width + 1, spare + width + 1);
    Complex<T>* row = factor ? spare + 2 * (width + 1) : out + i * job.out.side;
    T* __restrict target = numbers(row);
    for (int k = 0; k < 2 * width; ++k) {
      target[k] = weights[0] * above[k] + weights[1] * above[k + 2] + weights[2] * below[k] +
                  weights[3] * below[k + 2];
    }
    for (int r = factor ? 0 : 1; r < frame.repeats; ++r) {
      Complex<T>* own = out + r * job.out.area() + i * job.out.side;
      if (factor) {
        multiply<T, false>(row, job.conjugates,
                           factor + r * job.factor.area() + i * job.factor.side, own, width);
      } else {
        std::copy_n(row, width, own);
      }
    }
  }
  for (int r = 0; job.clears_margins && r < frame.repeats; ++r)
    clear_margins(frame, job.out, out + r * job.out.area());
}

/// Row i of Deposition's sum over the repeats, after one zero and before another.
template <class T>
void sum_row(const Deposition<T>& job, const Anchor<T>& anchor, std::int64_t i,
             Complex<T>* padded) {
  const int width = job.frame.window;
  Complex<T>* sum = padded + 1;
  if (i < 0 || i >= width) {
    std::fill_n(sum, width, Complex<T>{});
    return;
  }
  const Complex<T>* in = job.in.window(job.frame, anchor) + i * job.in.side;
  const Complex<T>* factor =
      job.factor.data ? job.factor.window(job.frame, anchor) + i * job.factor.side : nullptr;
  for (int r = 0; r < job.frame.repeats; ++r, in += job.in.area()) {
    if (factor) {
      (r == 0 ? multiply<T, false> : multiply<T, true>)(factor + r * job.factor.area(), true, in,
                                                        sum, width);
    } else if (r == 0) {
      std::copy_n(in, width, sum);
    } else {
      for (int k = 0; k < width; ++k) sum[k] = sum[k] + in[k];
    }
  }
}

/// Onto the image's rows `top` to `bottom`. `spare` is two padded rows.
template <class T>
void deposit(const Deposition<T>& job, const Anchor<T>& anchor, int top, int bottom,
             Complex<T>* spare) {
  const Frame& frame = job.frame;
  const int first = std::max(top, anchor.y) - anchor.y;
  const int end = std::min(bottom, anchor.y + frame.window + 1) - anchor.y;
  const int left = std::max(0, -anchor.x);
  const int count = std::min(frame.window + 1, frame.width - anchor.x) - left;
  if (first >= end || count <= 0) return;
  const T up = job.scale * (1 - anchor.down);
  const T down = job.scale * anchor.down;
  const T weights[] = {up * (1 - anchor.right), up * anchor.right, down * (1 - anchor.right),
                       down * anchor.right};

  Complex<T>* rows[] = {spare, spare + frame.window + 2};
  sum_row(job, anchor, first - 1, rows[0]);
  for (int i = first; i < end; ++i, std::swap(rows[0], rows[1])) {
    sum_row(job, anchor, i, rows[1]);
    const T* __restrict before = numbers(rows[0] + left);
    const T* __restrict own = numbers(rows[1] + left);
    T* __restrict target = numbers(job.images + anchor.image * frame.pixels() +
                                   std::int64_t{anchor.y + i} * frame.width + anchor.x + left);
    for (int k = 0; k < 2 * count; ++k) {
      target[k] += weights[0] * own[k + 2] + weights[1] * own[k] + weights[2] * before[k + 2] +
                   weights[3] * before[k];
    }
  }
}

}  // namespace

template <class T>
void exported_run(Call& call, const Extraction<T>& job) {
  const std::int64_t count = job.frame.positions();
  // Each thread's share spans whole huge pages, which it is the first to touch.
  const std::int64_t most = ceil_div(16 * kPixelsPerTask, job.out.area() * job.frame.repeats);
  const std::int64_t each = std::clamp<std::int64_t>(count / call.threads(), 1, most);
  call.crew().for_each(ceil_div(count, each), [&](std::int64_t task) {
    const Scratch<Complex<T>> spare(3 * (job.frame.window + 1));
    for (std::int64_t i = task * each; i < std::min(count, (task + 1) * each); ++i)
      extract(job, job.anchors.sorted[i], spare.data());
    call.crew().checkpoint();
  });
}

template <class T>
void exported_run(Call& call, const Deposition<T>& job) {
  const Frame& frame = job.frame;
  const Bands bands{frame};
  const auto key_of = [&](const Anchor<T>& anchor) { return bands.key(anchor); };
  const std::span sorted(job.anchors.sorted, frame.positions());

  // A pixel takes its windows in sorted order however the rows are shared out.
  const int rows = std::clamp(frame.height / (4 * call.threads()), 8, 128);
  const std::int64_t strips = ceil_div(frame.height, rows);
  call.crew().for_each(frame.images * strips, [&](std::int64_t task) {
    const std::int64_t image = task / strips;
    const auto top = static_cast<int>(task % strips * rows);
    const int bottom = std::min(frame.height, top + rows);
    Complex<T>* own = job.images + image * frame.pixels() + std::int64_t{top} * frame.width;
    if (!job.adds) std::fill_n(own, std::int64_t{bottom - top} * frame.width, Complex<T>{});
    std::vector<Complex<T>> spare(2 * (frame.window + 2));
    const auto first = std::ranges::lower_bound(
        sorted, bands.key(image, bands.band_of(top - frame.window), -frame.window), {}, key_of);
    const auto end = std::ranges::lower_bound(
        sorted, bands.key(image, bands.band_of(bottom - 1), frame.width), {}, key_of);
    for (const Anchor<T>& anchor : std::span(first, end))
      deposit(job, anchor, top, bottom, spare.data());
    call.crew().checkpoint();
  });
}

template void exported_run(Call&, const Extraction<float>&);
template void exported_run(Call&, const Extraction<double>&);
template void exported_run(Call&, const Deposition<float>&);
template void exported_run(Call&, const Deposition<double>&);

}  // namespace epicycle::EPICYCLE_ISA
