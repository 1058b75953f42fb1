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
  int widths = rule.width_count;
  while (widths > 0 && rule.widths[widths - 1] > bins.widest) --widths;
  T best = 0;
  for (int start = lane; start < bins.count; start += kWarp) {
    const T share = shares.at(start);
    const T sum = sums.at(start);
#pragma unroll 4
    for (int k = 0; k < widths; ++k) {
      const int end = start + rule.widths[k];
      best = larger(best, box_strength(shares.at(end) - share, sums.at(end) - sum, rule.either_way,
                                       rule.likelihood, points.least_share));
    }
  }
  __syncwarp();
  return team_max(cuda::WarpTeam(), best);
}

/// Neighbouring runs that take one launch, since most are too short to fill a GPU.
struct Batch {
  static constexpr int kMostRuns = 24;

  BoxRun runs[kMostRuns];
  int size;
  int trials;
  int edges;  ///< The most of any trial.
};

template <class T, bool Shared>
__global__ __launch_bounds__(kMostWarps* kWarp) void boxes_kernel(
    const __grid_constant__ BoxRule rule, const BoxPoints<T> points,
    const __grid_constant__ Batch batch, int trials_each, typename Tally<T>::Word* overflow,
    T* strengths) {
  using Word = typename Tally<T>::Word;
  const int warp = (blockIdx.x * blockDim.x + threadIdx.x) / kWarp;
  Word* cells = Shared ? &dynamic_shared<Word>() + threadIdx.x / kWarp * 2 * batch.edges
                       : overflow + std::int64_t{warp} * 2 * batch.edges;
  const BoxRun* run = batch.runs;
  int earlier = 0;  // The trials of the runs before it.
  const auto frequency_of = [&](int trial) {
    while (trial - earlier >= run->count) earlier += run++->count;
    return run->axis.frequency(run->first + trial - earlier);
  };
  const int first = warp * trials_each;
  if (first >= batch.trials) return;
  BoxBins bins(rule, frequency_of(first));
  for (int trial = first; trial < min(first + trials_each, batch.trials); ++trial) {
    bins.move_to(rule, frequency_of(trial));
    const T best = best_at<T>(rule, points, bins, {cells}, {cells + batch.edges});
    if (threadIdx.x % kWarp == 0) strengths[trial] = best;
  }
}

/// For a warp's two tallies.
template <class T>
std::size_t bytes_for(int edges) {
  return 2 * sizeof(typename Tally<T>::Word) * edges;
}

/// The first run, and those after it that need no more memory and are not crowded out by having
/// as much.
template <class T>
Batch batch_from(Call& call, const BoxRule& rule, std::span<const BoxRun> runs) {
  constexpr std::size_t kHarmlessBytes = 4 << 10;  // An SM has about this for each of its warps.
  Batch batch{.edges = most_edges(rule, runs.front())};
  const int fewest_edges = bytes_for<T>(batch.edges) > kHarmlessBytes ? batch.edges * 3 / 4 : 0;
  for (BoxRun run : runs.first(std::min<std::size_t>(runs.size(), Batch::kMostRuns))) {
    const int edges = most_edges(rule, run);
    if (edges > batch.edges || edges < fewest_edges) break;
    if (run.axis.list != nullptr) {
      run.axis.list = call.in(View<const double>(run.axis.list + run.first, run.count));
      run.first = 0;
    }
    batch.runs[batch.size++] = run;
    batch.trials += run.count;
  }
  return batch;
}

template <class T>
void launch(Call& call, const BoxRule& rule, const BoxPoints<T>& points, const Batch& batch,
            T* strengths) {
  const std::size_t bytes = bytes_for<T>(batch.edges);
  if (bytes <= kMostSharedBytes) {
    const int warps = std::min<int>(kMostWarps, kMostSharedBytes / bytes);
    const int each = std::clamp(batch.trials / kEnoughWarps, 1, kMostTrialsEach);
    boxes_kernel<T, true>
        <<<ceil_div(batch.trials, warps * each), warps * kWarp, warps * bytes, stream_of(call)>>>(
            rule, points, batch, each, nullptr, strengths);
  } else {
    const auto blocks = std::clamp<std::int64_t>(kMostOverflowBytes / bytes, 1, batch.trials);
    const auto overflow = call.allocate<typename Tally<T>::Word>(blocks * 2 * batch.edges);
    boxes_kernel<T, false><<<blocks, kWarp, 0, stream_of(call)>>>(
        rule, points, batch, static_cast<int>(ceil_div(batch.trials, blocks)), overflow.get(),
        strengths);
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
  while (!runs.empty()) {
    const Batch batch = batch_from<T>(call, rule, runs);
    launch(call, rule, there, batch, next);
    next += batch.trials;
    runs = runs.subspan(batch.size);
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
