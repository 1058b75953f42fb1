// The box scan, with a warp for each trial.
#include "runtime/cuda/each.cuh"
#include "runtime/cuda/warp_team.cuh"
#include "search/boxes/box.hpp"

namespace epicycle::periods {
namespace {

using cuda::kWarp;

constexpr int kMostWarps = 4;
/// Beyond this many, a warp takes several trials, and works out their bins once.
constexpr int kEnoughWarps = 4096;
constexpr int kMostTrialsEach = 8;
constexpr std::size_t kMostSharedBytes = 48 << 10;
/// For bins that do not fit there.
constexpr std::size_t kMostOverflowBytes = 32 << 20;

/// A trial's weights or its products: first each bin's words, and then a T for each edge.
template <class T>
struct Tally {
  using Word = std::conditional_t<sizeof(T) == sizeof(float), unsigned, unsigned long long>;

  Word* cells;

  __device__ T at(int edge) const { return bit_cast<T>(cells[edge]); }

  /// Each lane takes a stretch of odd length, so that no two share a bank.
  __device__ void accumulate(const BoxBins& bins, T unit, T each_turn) const {
    const int lane = threadIdx.x % kWarp;
    const int stretch = (bins.count + kWarp - 1) / kWarp | 1;
    const int begin = lane * stretch;
    const int end = min(begin + stretch, bins.count);
    Word own = 0;
    for (int bin = begin; bin < end; ++bin) own += cells[bin];
    Word sum = own;
    for (int distance = 1; distance < kWarp; distance *= 2) {
      const Word before = __shfl_up_sync(~0U, sum, distance);
      if (lane >= distance) sum += before;
    }
    sum -= own;
    for (int bin = begin; bin < end; ++bin) {
      const T value = static_cast<T>(static_cast<typename BoxWords<T>::Word>(sum)) * unit;
      sum += cells[bin];
      cells[bin] = bit_cast<Word>(value);
      if (bin <= bins.widest) cells[bin + bins.count] = bit_cast<Word>(value + each_turn);
    }
  }
};

template <class T>
__device__ __forceinline__ T best_at(const BoxRule& rule, const BoxPoints<T>& points,
                                     const BoxBins& bins, Tally<T> shares, Tally<T> sums) {
  using Word = typename Tally<T>::Word;
  const int lane = threadIdx.x % kWarp;
  for (int bin = lane; bin < bins.count; bin += kWarp) shares.cells[bin] = sums.cells[bin] = 0;
  __syncwarp();
#pragma unroll 2
  for (int i = lane; i < points.size; i += kWarp) {
    const int bin = bins.of(points.time[i]);
    const BoxWords<T> words = points.words[i];
    atomicAdd(shares.cells + bin, static_cast<Word>(words.weight));
    atomicAdd(sums.cells + bin, static_cast<Word>(words.product));
  }
  __syncwarp();
  shares.accumulate(bins, 1 / BoxWords<T>::kWhole, 1);
  sums.accumulate(bins, points.product_unit, 0);
  __syncwarp();
  T best = 0;
  for (int start = lane; start < bins.count; start += kWarp) {
    const T share = shares.at(start);
    const T sum = sums.at(start);
    for (int k = 0; k < rule.width_count && rule.widths[k] <= bins.widest; ++k) {
      const int end = start + rule.widths[k];
      best = larger(best, box_strength(shares.at(end) - share, sums.at(end) - sum, rule.either_way,
                                       rule.likelihood, points.least_share));
    }
  }
  __syncwarp();
  return team_max(cuda::WarpTeam(), best);
}

template <class T, bool Shared>
__global__ __launch_bounds__(kMostWarps* kWarp) void boxes_kernel(
    const __grid_constant__ BoxRule rule, const BoxPoints<T> points, const BoxRun run, int edges,
    typename Tally<T>::Word* overflow, T* strengths) {
  using Word = typename Tally<T>::Word;
  const int warps = blockDim.x / kWarp;
  const int warp = blockIdx.x * warps + threadIdx.x / kWarp;
  Word* cells = Shared ? &dynamic_shared<Word>() + threadIdx.x / kWarp * 2 * edges
                       : overflow + std::int64_t{warp} * 2 * edges;
  BoxBins bins(rule, run.axis.frequency(run.first));
  for (int k = warp; k < run.count; k += gridDim.x * warps) {
    bins.move_to(rule, run.axis.frequency(run.first + k));
    const T best = best_at<T>(rule, points, bins, {cells}, {cells + edges});
    if (threadIdx.x % kWarp == 0) strengths[k] = best;
  }
}

template <class T>
void launch(Call& call, const BoxRule& rule, const BoxPoints<T>& points, BoxRun run, T* strengths) {
  using Word = typename Tally<T>::Word;
  const int edges = most_edges(rule, run);
  if (run.axis.list != nullptr) {
    run.axis.list = call.in(View<const double>(run.axis.list + run.first, run.count));
    run.first = 0;
  }
  const std::size_t bytes = 2 * sizeof(Word) * edges;
  if (bytes <= kMostSharedBytes) {
    const int warps = std::min<int>(kMostWarps, kMostSharedBytes / bytes);
    const int trials_each = std::clamp(run.count / kEnoughWarps, 1, kMostTrialsEach);
    boxes_kernel<T, true><<<ceil_div(run.count, warps * trials_each), warps * kWarp, warps * bytes,
                            stream_of(call)>>>(rule, points, run, edges, nullptr, strengths);
  } else {
    const auto blocks = std::clamp<std::int64_t>(kMostOverflowBytes / bytes, 1, run.count);
    const auto overflow = call.allocate<Word>(blocks * 2 * edges);
    boxes_kernel<T, false><<<blocks, kWarp, 0, stream_of(call)>>>(rule, points, run, edges,
                                                                  overflow.get(), strengths);
  }
}

}  // namespace

template <class T>
void scan_boxes_on_gpu(int gpu, const BoxRule& rule, const BoxPoints<T>& points,
                       std::span<const BoxRun> runs, T* strengths) {
  // Each host thread has a stream of its own, so one's work on the host hides behind the others'.
  Call call("BLS", gpu, {.stream = cudaStreamPerThread}, 0);
  BoxPoints<T> there = points;
  there.time = call.in(View<const double>(points.time, points.size));
  there.words = call.in(View<const BoxWords<T>>(points.words, points.size));
  std::int64_t count = 0;
  for (const BoxRun& run : runs) count += run.count;
  T* next = call.out(View<T>(strengths, count));
  for (const BoxRun& run : runs) {
    launch(call, rule, there, run, next);
    next += run.count;
  }
  // A copy to pageable memory that has to wait holds up other threads' copies.
  cuda::sleep_until_done(stream_of(call));
  call.finish();
}

template void scan_boxes_on_gpu(int, const BoxRule&, const BoxPoints<float>&,
                                std::span<const BoxRun>, float*);
template void scan_boxes_on_gpu(int, const BoxRule&, const BoxPoints<double>&,
                                std::span<const BoxRun>, double*);

}  // namespace epicycle::periods
