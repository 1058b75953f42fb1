// A 1-D grid that fits in the L2 cache needs no sort: its cells are reached at random faster than
// the points' values could be permuted. A team has a thread for each tap, so that a point's cells
// are one access.
#pragma once

#include "nufft/cuda/pencil.cuh"
#include "nufft/stages.hpp"
#include "runtime/cuda/sums.cuh"

namespace epicycle::nufft::gpu {

/// Of one point's cells. Beyond this, sorting pays again.
inline constexpr int kMostBytesUnsorted = 64;

template <class T>
struct alignas(2 * sizeof(T)) LinePoint {
  int first_cell;
  T offset;
};

/// Places the points, and counts a sample of them by cell.
template <class T>
struct PlaceOnLine {
  static constexpr int kSampledOneIn = 16;
  /// Beyond this a cell would queue its atomics, and float would feel the length of its sum.
  static constexpr unsigned kMostSampled = 32;

  Grid grid;
  Coordinates given;
  int width;
  LinePoint<T>* points;
  unsigned* sampled;
  Census* census;

  __device__ void operator()(std::int64_t i) const {
    constexpr std::uint32_t kGoldenRatio =
        0x9E3779B9;  // So that no period in the points is missed.
    bool finite = true;
    const auto [cell, share] = grid.place(given.position(i, 0, finite), 0);
    points[i] = {wrapped_cell(cell - (width / 2 - 1), grid.size[0]),
                 offset_at<T>(leading_bits<T>(share))};
    if (!finite) census->not_finite = true;
    if (static_cast<std::uint32_t>(i) * kGoldenRatio > ~0U / kSampledOneIn) return;
    if (sampled[cell] <= kMostSampled && atomicAdd(sampled + cell, 1) == kMostSampled)
      census->crowd = kMostSampled * kSampledOneIn;
  }
};

/// blockIdx.y counts the transforms of a batch. The grid has at least `Width` cells.
template <class T, int Width>
struct LineJob {
  static constexpr int kBlockThreads = 256;

  SpreadingKernel<T, Width> kernel;
  const LinePoint<T>* points;
  int count;
  int cells;
  Complex<T>* values;
  Complex<T>* grids;
};

/// One thread's tap of each of its team's points.
template <class T, int Width>
class LineTap {
 public:
  static constexpr int kTeam = side_for(Width);

  __device__ explicit LineTap(const LineJob<T, Width>& job)
      : index(std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x),
        grid(job.grids + std::int64_t{blockIdx.y} * job.cells),
        value(job.values + std::int64_t{blockIdx.y} * job.count + index),
        own_(job.points[min(index, job.count - std::int64_t{1})]),
        cells_(job.cells) {
    // Threads of a warp want different coefficients, which constant memory would give in turn.
    __shared__ Kernel kernel;
    if (threadIdx.x < Kernel::kTerms * Kernel::kPairs) {
      const unsigned n = threadIdx.x / Kernel::kPairs;
      const unsigned pair = threadIdx.x % Kernel::kPairs;
      kernel.even[n][pair] = job.kernel.even[n][pair];
      kernel.odd[n][pair] = job.kernel.odd[n][pair];
    }
    __syncthreads();
    const int pair = max(0, min(tap(), Width - 1 - tap()));
#pragma unroll
    for (int n = 0; n < Kernel::kTerms; ++n) {
      polynomial_.even[n][0] = kernel.even[n][pair];
      polynomial_.odd[n][0] = tap() == pair ? kernel.odd[n][pair] : -kernel.odd[n][pair];
    }
  }

  static __device__ int tap() { return static_cast<int>(threadIdx.x % kTeam); }

  [[nodiscard]] __device__ __forceinline__ int cell(int point) const {
    const int cell = __shfl_sync(~0U, own_.first_cell, point, kTeam) + tap();
    return cell < cells_ ? cell : cell - cells_;
  }

  [[nodiscard]] __device__ __forceinline__ T weight(int point) const {
    T both[2];
    polynomial_.evaluate(__shfl_sync(~0U, own_.offset, point, kTeam), both);
    return both[0];
  }

  std::int64_t index;
  Complex<T>* grid;
  Complex<T>* value;

 private:
  using Kernel = SpreadingKernel<T, Width>;

  LinePoint<T> own_;
  int cells_;
  SpreadingKernel<T, 2> polynomial_;
};

template <class T, int Width>
__global__ void __launch_bounds__(LineJob<T, Width>::kBlockThreads)
    spread_line_kernel(const __grid_constant__ LineJob<T, Width> job) {
  using Tap = LineTap<T, Width>;
  const Tap own(job);
  const Complex<T> strength = own.index < job.count ? *own.value : Complex<T>{};
#pragma unroll
  for (int p = 0; p < Tap::kTeam; ++p) {
    const Complex<T> theirs{__shfl_sync(~0U, strength.re, p, Tap::kTeam),
                            __shfl_sync(~0U, strength.im, p, Tap::kTeam)};
    const Complex<T> term = scaled(theirs, own.weight(p));
    const int cell = own.cell(p);
    if (Tap::tap() < Width) add_atomically(own.grid + cell, term);
  }
}

template <class T, int Width>
__global__ void __launch_bounds__(LineJob<T, Width>::kBlockThreads)
    interpolate_line_kernel(const __grid_constant__ LineJob<T, Width> job) {
  using Tap = LineTap<T, Width>;
  const Tap own(job);
  Complex<T> terms[Tap::kTeam];
#pragma unroll
  for (int p = 0; p < Tap::kTeam; ++p) {
    const int cell = own.cell(p);
    terms[p] = Tap::tap() < Width ? own.grid[cell] : Complex<T>{};
  }
#pragma unroll
  for (int p = 0; p < Tap::kTeam; ++p) terms[p] = scaled(terms[p], own.weight(p));
  const Complex<T> total = sum_across<Tap::kTeam>(terms);
  if (own.index < job.count) *own.value = total;
}

}  // namespace epicycle::nufft::gpu
