#include "imaging/cuda/strip.cuh"
#include "imaging/lamino_steps.hpp"
#include "runtime/cuda/each.cuh"

namespace epicycle {
namespace imaging {
namespace {

/// A thread takes a column of a square for several strips.
template <class T, bool HasFactor>
struct ExtractColumn {
  static constexpr int kRowsAtOnce = 32 / sizeof(T);
  static constexpr int kRows = 32;

  Extraction<T> job;
  int first;  ///< The row and column to start from: negative to clear the margins.
  unsigned span;
  unsigned per_position;

  __device__ void operator()(std::int64_t index) const {
    const std::int64_t position = index / per_position;
    const auto place = static_cast<unsigned>(index - position * per_position);
    const int begin = static_cast<int>(place / span) * kRows + first;
    const int end = min(begin + kRows, first + static_cast<int>(span));
    const int across = static_cast<int>(place % span) + first;
    const Anchor<T> anchor = job.anchors.sorted[position];
    if (!job.anchors.are_finite(job.frame)) return;
    const gpu::Column column(job, anchor, across);
    Complex<T>* out = job.out.window(job.frame, anchor) + across;
    for (int top = begin; top < end; top += kRowsAtOnce) {
      specialised(column.is_whole(top, kRowsAtOnce),
                  [&](auto whole) { write<decltype(whole)::value>(column, top, end, out); });
    }
  }

  template <bool Whole>
  __device__ __forceinline__ void write(const gpu::Column<T>& column, int top, int end,
                                        Complex<T>* out) const {
    Complex<T> strip[kRowsAtOnce];
    column.template interpolate<Whole>(top, strip);
#pragma unroll 1
    for (int repeat = 0; repeat < job.frame.repeats; ++repeat) {
      Complex<T> factors[kRowsAtOnce];
      if constexpr (HasFactor) column.template load_factors<Whole>(repeat, top, factors);
      Complex<T>* pixel = out + repeat * job.out.area() + top * job.out.side;
#pragma unroll
      for (int i = 0; i < kRowsAtOnce; ++i, pixel += job.out.side) {
        if (Whole || top + i < end)
          gpu::store_streaming(pixel, HasFactor ? strip[i] * factors[i] : strip[i]);
      }
    }
  }
};

template <class T, bool HasFactor>
void launch(Call& call, const Extraction<T>& job) {
  using Body = ExtractColumn<T, HasFactor>;
  const unsigned span = job.clears_margins ? job.out.side : job.frame.window;
  const auto per_position = static_cast<unsigned>(span * ceil_div(span, Body::kRows));
  each_on_gpu(call, job.frame.positions() * per_position,
              Body{job, job.clears_margins ? -job.out.margin(job.frame) : 0, span, per_position});
}

}  // namespace

template <class T>
void run_on_gpu(Call& call, const Extraction<T>& job) {
  job.factor.data == nullptr ? launch<T, false>(call, job) : launch<T, true>(call, job);
}

template void run_on_gpu(Call&, const Extraction<float>&);
template void run_on_gpu(Call&, const Extraction<double>&);

}  // namespace imaging

template void each_on_gpu(Call&, std::int64_t, const imaging::SliceFrequencies&);
template void each_on_gpu(Call&, std::int64_t, const imaging::CentreSlices<float>&);
template void each_on_gpu(Call&, std::int64_t, const imaging::CentreSlices<double>&);
template void each_on_gpu(Call&, std::int64_t, const imaging::Misfit<float>&);
template void each_on_gpu(Call&, std::int64_t, const imaging::Misfit<double>&);

}  // namespace epicycle
