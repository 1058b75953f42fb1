// A warp owns a tile of an image, keeps it in registers, and visits the windows that reach it.
#include "imaging/cuda/strip.cuh"
#include "runtime/cuda/each.cuh"

namespace epicycle::imaging {
namespace {

using gpu::within;

constexpr int kLanes = 32;
constexpr int kWarps = 8;
/// The first lane only supplies what spills over from the left.
constexpr int kColumns = kLanes - 1;

template <class T>
constexpr int kRows = 32 / sizeof(T);

/// The first anchor whose key is at least this.
template <class T>
__device__ int first_from(const Deposition<T>& job, std::uint64_t key) {
  int low = 0;
  for (auto high = static_cast<int>(job.frame.positions()); low < high;) {
    const int middle = low + (high - low) / 2;
    Bands{job.frame}.key(job.anchors.sorted[middle]) < key ? low = middle + 1 : high = middle;
  }
  return low;
}

/// What a warp needs of a window. Each lane works out one, and they then take them in turn.
template <class T>
struct Visit {
  const Complex<T>* in;  ///< At the row above the tile.
  const Complex<T>* factor;
  int top;
  int x;
  T down;
  T right;
};

/// A lane's column of a tile, and what that column owes to the next.
template <class T>
struct Sums {
  Complex<T> own[kRows<T>] = {};
  Complex<T> spilt[kRows<T>] = {};
};

/// So that the probe, which every window needs, stays there.
template <class T>
__device__ __forceinline__ Complex<T> load_past_l1(const Complex<T>* source) {
  const auto pair = __ldcg(reinterpret_cast<const gpu::Pair<T>*>(source));
  return {pair.x, pair.y};
}

/// Starts a window's rows on their way to the L2 cache: a lane for the start, middle and end of
/// each.
template <class T>
__device__ __forceinline__ void prefetch(const Deposition<T>& job, const Visit<T>& visit, int x,
                                         int lane) {
  const int row = lane / 3;
  const int column = max(0, min(x - lane - visit.x + lane % 3 * kLanes / 2, job.frame.window - 1));
  if (row > kRows<T> || !within(visit.top + row, job.frame.window)) return;
  asm volatile("prefetch.global.L2 [%0];" : : "l"(visit.in + (row * job.in.side + column)));
}

/// `Whole` says that the window has all of the tile's rows.
template <bool HasFactor, bool Whole, class T>
__device__ __forceinline__ void add_window(const Deposition<T>& job, const Visit<T>& visit,
                                           int column, Sums<T>& sums) {
#pragma unroll 1
  for (int repeat = 0; repeat < job.frame.repeats; ++repeat) {
    const Complex<T>* in = visit.in + repeat * job.in.area() + column;
    const Complex<T>* factor = visit.factor + repeat * job.factor.area() + column;
    // Rows past the window are read from its edge and dropped, so that no load waits on a branch.
    const auto row = [&](int i) {
      return Whole ? i : max(-visit.top, min(i, job.frame.window - 1 - visit.top));
    };
    Complex<T> values[kRows<T> + 1];
#pragma unroll
    for (int i = 0; i <= kRows<T>; ++i) values[i] = load_past_l1(in + row(i) * job.in.side);
#pragma unroll
    for (int i = 0; i <= kRows<T>; ++i) {
      if constexpr (HasFactor) values[i] = values[i] * conjugate(factor[row(i) * job.factor.side]);
      if (row(i) != i) values[i] = {};
    }
#pragma unroll
    for (int i = 0; i < kRows<T>; ++i) {
      const Complex<T> value =
          scaled(values[i + 1], 1 - visit.down) + scaled(values[i], visit.down);
      sums.own[i] = sums.own[i] + scaled(value, 1 - visit.right);
      sums.spilt[i] = sums.spilt[i] + scaled(value, visit.right);
    }
  }
}

/// The windows of up to a warp's worth of anchors, from `first` in steps of `step`.
template <bool HasFactor, class T>
__device__ __forceinline__ void add_windows(const Deposition<T>& job, int first, int step, int end,
                                            int y, int x, Sums<T>& sums) {
  __shared__ Visit<T> all_visits[kWarps][kLanes];
  Visit<T>* visits = all_visits[threadIdx.x / kLanes];
  const Frame& frame = job.frame;
  const int lane = static_cast<int>(threadIdx.x % kLanes);
  const bool listed = lane * step < end - first;
  const Anchor<T> anchor = job.anchors.sorted[listed ? first + lane * step : first];
  const int top = y - 1 - anchor.y;
  __syncwarp();
  visits[lane] = {
      job.in.window(frame, anchor) + std::int64_t{top} * job.in.side,
      HasFactor ? job.factor.window(frame, anchor) + std::int64_t{top} * job.factor.side : nullptr,
      top,
      anchor.x,
      anchor.down,
      anchor.right};
  __syncwarp();
  for (unsigned left = __ballot_sync(~0U, listed && top + kRows<T> >= 0 && top < frame.window);
       left != 0;) {
    const Visit<T> visit = visits[__ffs(static_cast<int>(left)) - 1];
    left &= left - 1;
    if (left != 0) prefetch(job, visits[__ffs(static_cast<int>(left)) - 1], x, lane);
    if (within(x - visit.x, frame.window)) {
      specialised(visit.top >= 0 && visit.top + kRows<T> < frame.window, [&](auto whole) {
        add_window<HasFactor, decltype(whole)::value>(job, visit, x - visit.x, sums);
      });
    }
    __syncwarp();
  }
}

/// If there are too few tiles to fill the GPU, `Sharers` warps take turns at one tile's windows.
template <class T, bool HasFactor, int Sharers>
__global__ void __launch_bounds__(kWarps* kLanes, 3)
    deposit_kernel(const __grid_constant__ Deposition<T> job, int across, int down) {
  const Frame& frame = job.frame;
  const int lane = static_cast<int>(threadIdx.x % kLanes);
  const int warp = static_cast<int>(threadIdx.x / kLanes);
  const std::int64_t tile = (std::int64_t{blockIdx.x} * kWarps + warp) / Sharers;
  const std::int64_t image = tile / across / down;
  if (image >= frame.images || (frame.count > 0 && !job.anchors.are_finite(frame))) return;
  const int y = static_cast<int>(tile / across % down) * kRows<T>;
  const int left = static_cast<int>(tile % across) * kColumns;
  const int x = left - 1 + lane;

  // Two lanes find the ends of each band's run of anchors.
  const Bands bands{frame};
  const int first_band = bands.band_of(y - frame.window);
  const int band_count = bands.band_of(min(y + kRows<T>, frame.height) - 1) - first_band + 1;
  const int edge = lane % 2 == 0 ? left - frame.window : min(left + kColumns, frame.width);
  const int end =
      lane / 2 < band_count ? first_from(job, bands.key(image, first_band + lane / 2, edge)) : 0;

  Sums<T> sums;
  for (int band = 0; band < band_count; ++band) {
    const int last = __shfl_sync(~0U, end, 2 * band + 1);
    for (std::int64_t i = __shfl_sync(~0U, end, 2 * band) + warp % Sharers; i < last;
         i += Sharers * kLanes) {
      add_windows<HasFactor>(job, static_cast<int>(i), Sharers, last, y, x, sums);
    }
  }

  Complex<T>* pixel = job.images + image * frame.pixels() + std::int64_t{y} * frame.width + x;
#pragma unroll
  for (int i = 0; i < kRows<T>; ++i, pixel += frame.width) {
    Complex<T> sum = sums.own[i] + Complex<T>{__shfl_up_sync(~0U, sums.spilt[i].re, 1),
                                              __shfl_up_sync(~0U, sums.spilt[i].im, 1)};
    if constexpr (Sharers > 1) {
      __shared__ Complex<T> parts[kRows<T>][Sharers][kLanes];
      parts[i][warp][lane] = sum;
      __syncthreads();
      for (int other = 1; other < Sharers; ++other) sum = sum + parts[i][other][lane];
    }
    if (warp % Sharers > 0 || lane == 0 || x >= frame.width || y + i >= frame.height) continue;
    *pixel = scaled(sum, job.scale) + (job.adds ? *pixel : Complex<T>{});
  }
}

template <class T, bool HasFactor>
void launch(Call& call, const Deposition<T>& job) {
  constexpr std::int64_t kEnoughTiles = 8192;
  const auto across = static_cast<int>(ceil_div(job.frame.width, kColumns));
  const auto down = static_cast<int>(ceil_div(job.frame.height, kRows<T>));
  const std::int64_t tiles = job.frame.images * across * down;
  if (tiles >= kEnoughTiles) {
    deposit_kernel<T, HasFactor, 1>
        <<<ceil_div(tiles, kWarps), kWarps * kLanes, 0, stream_of(call)>>>(job, across, down);
  } else if (tiles > 0) {
    deposit_kernel<T, HasFactor, kWarps>
        <<<tiles, kWarps * kLanes, 0, stream_of(call)>>>(job, across, down);
  }
}

}  // namespace

template <class T>
void run_on_gpu(Call& call, const Deposition<T>& job) {
  job.factor.data == nullptr ? launch<T, false>(call, job) : launch<T, true>(call, job);
}

template void run_on_gpu(Call&, const Deposition<float>&);
template void run_on_gpu(Call&, const Deposition<double>&);

}  // namespace epicycle::imaging
