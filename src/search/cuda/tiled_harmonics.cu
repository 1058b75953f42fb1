// The tiled NUFFT engine for any harmonic model: one transform for each sum in a trial's table.
#include "search/cuda/harmonic_memory.cuh"
#include "search/cuda/sinks.cuh"
#include "search/cuda/tile.cuh"

namespace epicycle::periods::gpu {
namespace {

template <class T>
using Memory = HarmonicMemory<T, Tile<T>::kTrialsEach>;

template <class T>
__device__ __forceinline__ void fill_tables(const Tile<T>& tile, const DeviceTask& task, int first,
                                            const Memory<T>& memory) {
  const SeriesPlan plan(task);
  for (int index = 0; index < plan.count(); ++index) {
    const Series series = plan[index];
    const TilePoint<T>* points = tile_points<T>(task) + series.begin +
                                 (series.factor == Series::Factor::trend ? task.curve.size : 0);
    for (int harmonic = 1; harmonic <= series.harmonics; ++harmonic) {
      Complex<T> sums[Tile<T>::kTrialsEach];
      tile.transform(
          {points, series.end - series.begin, harmonic, series.factor != Series::Factor::one},
          first, sums);
#pragma unroll
      for (int i = 0; i < Tile<T>::kTrialsEach; ++i)
        memory.table(i)[series.first + harmonic - 1] = sums[i];
    }
  }
}

/// Out of line, so that it has the registers to itself and is compiled once for all the sinks.
template <class T, int Terms>
__device__ __noinline__ Estimate<T> solve(const Task& task, Memory<T> memory, int trial,
                                          T epsilon) {
  return harmonic_estimate<Terms>(task, memory.table(trial), memory.workspace(), epsilon);
}

template <class T>
__device__ Estimate<T> solve_any(const Task& task, const Memory<T>& memory, int trial, T epsilon) {
  static_assert(kMostFixedTerms == 3);
  switch (fixed_terms(task.statistic)) {
    case 1:
      return solve<T, 1>(task, memory, trial, epsilon);
    case 2:
      return solve<T, 2>(task, memory, trial, epsilon);
    case 3:
      return solve<T, 3>(task, memory, trial, epsilon);
    default:
      return solve<T, 0>(task, memory, trial, epsilon);
  }
}

template <class T, class Sink>
__global__ __launch_bounds__(kScanThreads, 2) void harmonics_kernel(Items items,
                                                                    const __grid_constant__
                                                                    typename Tile<T>::Design design,
                                                                    Housing housing) {
  constexpr int kEach = Tile<T>::kTrialsEach;
  __shared__ typename Tile<T>::Storage storage;
  for_each_part(items, [&](const DeviceTask& task, int item) {
    const Tile<T> tile(task, design, storage);
    const Memory<T> memory(task, housing.memory<false>());
    const int part = items.part(item);
    const int end = task.part_end(part);
    Sink sink(task);
    for (int first = part * task.scan.part_trials; first < end; first += Tile<T>::kTrials) {
      fill_tables(tile, task, first, memory);
      __syncthreads();
      const Striped<kScanThreads> order;
#pragma unroll 1
      for (int i = 0; i < kEach; ++i)
        storage.estimates[order(i)] = solve_any(task, memory, i, tile.error(i));
      Estimate<T> mine[kEach];
#pragma unroll
      for (int i = 0; i < kEach; ++i) mine[i] = storage.estimates[order(i)];
      sink.take(mine, first, min(Tile<T>::kTrials, end - first), storage.estimates);
    }
    sink.finish(part);
  });
}

template <class T>
void scan(const Launch& launch) {
  // No more blocks than run at once, so that their tables stay in the cache.
  constexpr int kBlocksPerSm = 2;
  const auto design = Tile<T>::prepare(launch);
  const Items items = launch.parts();
  const Housing housing(
      launch.most(Memory<T>::bytes_for),
      std::min(items.size(), kBlocksPerSm * cuda::attribute(cudaDevAttrMultiProcessorCount)),
      launch.overflow, 0);
  with_sink<T>(launch.goal, [&]<class Sink>(std::type_identity<Sink>) {
    harmonics_kernel<T, Sink>
        <<<housing.blocks, kScanThreads, 0, launch.stream>>>(items, design, housing);
  });
}

}  // namespace

void scan_tiled_harmonics(const Launch& launch) {
  launch.front().scan.precision == Precision::float32 ? scan<float>(launch) : scan<double>(launch);
}

}  // namespace epicycle::periods::gpu
