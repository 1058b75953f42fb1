// The fold engine. A block folds a warp's width of trials, times a few rows.
#include <algorithm>

#include "runtime/cuda/each.cuh"
#include "search/cuda/folder.cuh"
#include "search/cuda/sinks.cuh"
#include "search/peaks/confirm.hpp"

namespace epicycle::periods::gpu {
namespace {

constexpr int kMostWarps = 4;
/// Four such blocks fit an SM of an H100, and one fits that of any GPU.
constexpr std::size_t kMostColumnsBytes = 51 << 10;

std::size_t column_bytes(const FoldLayout& layout, Precision precision) {
  return layout.cells * (precision == Precision::float32 ? sizeof(std::uint32_t) : sizeof(double)) *
         kWarp;
}

/// More trials to a thread spread the cost of loading a point, until too few warps fit an SM.
int rows_for(const DeviceTask& lead) {
  if (lead.scan.precision == Precision::float64) return 1;
  int rows = PhaseWalk::kMostTrials;
  while (rows > 1 && rows * column_bytes(lead.layout, Precision::float32) > kMostColumnsBytes)
    rows /= 2;
  return rows;
}

__global__ void ramps_kernel(const DeviceTask* tasks) {
  const DeviceTask& task = tasks[blockIdx.x];
  if (task.scan.members == 0 || !folds_on_ramps(task)) return;
  for (int i = threadIdx.x; i < task.curve.folding.stride; i += blockDim.x) {
    const PhaseRamp ramp = PhaseRamp::from(task.curve.time[i], task.axis, task.first, 0);
    static_cast<FoldRamp*>(task.points)[i] = FoldRamp::of(ramp);
  }
}

/// One part of the tasks from `lead`. Sinks get a warp's width of trials at a time, so that what
/// they keep does not depend on Rows, and so not on which statistics share the fold.
template <class Cell, int Rows, bool Shared, class Sink>
__device__ __forceinline__ void fold_part(const DeviceTask* lead, int part,
                                          const FoldLayout& layout, Cell* columns) {
  using Real = typename Folder<Cell, Rows, Shared>::Real;
  __shared__ Task tasks[kMostFoldMembers];
  __shared__ Estimate<Real> stage[Rows * kWarp];
  const int members = lead->scan.members;
  Sink sinks[kMostFoldMembers];
  for (int i = 0; i < members; ++i) {
    copy_together<Task>(tasks[i], lead[i]);
    sinks[i] = Sink(lead[i]);
  }

  const Folder<Cell, Rows, Shared> folder(tasks, layout, columns);
  const int lane = threadIdx.x % kWarp;
  const int end = tasks->part_end(part);
  for (int first = part * tasks->scan.part_trials; first < end; first += Rows * kWarp) {
    folder.fold_trials(first + lane * Rows, static_cast<const FoldRamp*>(lead->points));
    for (int i = 0; i < members; ++i) {
#pragma unroll 1
      for (int row = Warps::rank(); row < Rows; row += Warps::size())
        stage[lane * Rows + row] = folder.estimate(i, row);
      Warps::sync();
      Sink sink = sinks[i];
      for (int run = Warps::rank() * kWarp; run < Rows * kWarp && first + run < end;
           run += blockDim.x) {
        Estimate<Real> mine[] = {stage[run + lane]};
        sink.take(mine, first + run, min(kWarp, end - first - run), stage + run);
      }
      Warps::sync();
      sinks[i] = sink;
    }
  }
  for (int i = 0; i < members; ++i) sinks[i].finish(part);
}

/// A task's parts are neighbouring blocks, so that the blocks on an SM read the same points.
template <class Cell, int Rows, bool Shared, class Sink>
__global__ __launch_bounds__(kMostWarps* kWarp,
                             4) void fold_kernel(Items items,
                                                 const __grid_constant__ FoldLayout layout,
                                                 Housing housing) {
  for (int item = blockIdx.x; item < items.size(); item += gridDim.x) {
    const DeviceTask* lead = items.tasks + item / items.each;
    const int part = item % items.each;
    if (lead->scan.members == 0 || part >= lead->parts()) continue;
    fold_part<Cell, Rows, Shared, Sink>(lead, part, layout,
                                        reinterpret_cast<Cell*>(housing.memory<Shared>()));
  }
}

constexpr int kConfirmWarps = 48;  // For each task: enough for the usual candidates at one go.

/// Each half of a warp evaluates one candidate's fine grid.
template <bool Shared>
__global__ __launch_bounds__(kWarp) void confirm_kernel(Items items, Housing housing) {
  constexpr int kAtOnce = kWarp / FineGrid::kSize;
  __shared__ Peak fine[kWarp];
  for (int item = blockIdx.x; item < items.size(); item += gridDim.x) {
    const DeviceTask& task = shared_task(items.task(item));
    const Outcome outcome = *task.outcome;
    const int kept = outcome.usable(task.screening) ? outcome.kept : 0;
    Folder<double, 1, Shared> folder(&task, task.exact_layout,
                                     reinterpret_cast<double*>(housing.memory<Shared>()));
    for (int first = items.part(item) * kAtOnce; first < kept; first += kConfirmWarps * kAtOnce) {
      const int which = first + threadIdx.x / FineGrid::kSize;
      const int index = threadIdx.x % FineGrid::kSize;
      const double frequency[] = {
          FineGrid::frequency(task, task.candidates[min(which, kept - 1)], index)};
      folder.fold_frequencies(frequency);
      fine[threadIdx.x] = {frequency[0], folder.estimate(0, 0).score};
      __syncwarp();
      if (index == 0 && which < kept)
        task.pool[which] = FineGrid::confirm(task, outcome.bars, fine + threadIdx.x);
      __syncwarp();
    }
  }
}

template <class Cell, int Rows, class Sink>
void launch_fold(const Launch& launch, const Housing& housing) {
  // Only a single row can be too large for shared memory.
  const auto kernel = housing.shared() ? fold_kernel<Cell, Rows, true, Sink>
                                       : fold_kernel<Cell, Rows, (Rows > 1), Sink>;
  if (housing.bytes > Housing::kMostSharedBytes) allow_shared(kernel, kMostColumnsBytes);
  // Measured: further warps pay for their barriers only while they fill the SM.
  constexpr std::size_t kBytesForMostWarps = 28 << 10;
  const int warps = std::min(Rows, housing.bytes > kBytesForMostWarps ? kMostWarps : 2);
  kernel<<<housing.blocks, warps * kWarp, housing.shared_bytes(), launch.stream>>>(
      launch.parts(), launch.front().layout, housing);
}

}  // namespace

std::size_t fold_point_bytes(const Task& lead) {
  return lead.scan.members > 0 && folds_on_ramps(lead)
             ? lead.curve.folding.stride * sizeof(FoldRamp)
             : 0;
}

void scan_folded(const Launch& launch) {
  const DeviceTask& lead = launch.front();
  const int rows = rows_for(lead);
  const Housing housing(rows * column_bytes(lead.layout, lead.scan.precision),
                        launch.parts().size(), launch.overflow, kMostColumnsBytes);
  if (lead.scan.precision == Precision::float64) {
    return with_sink<double, kWarp>(launch.goal, [&]<class Sink>(std::type_identity<Sink>) {
      launch_fold<double, 1, Sink>(launch, housing);
    });
  }
  using Sink = PeakSink<float, kWarp>;
  ramps_kernel<<<launch.count(), kScanThreads, 0, launch.stream>>>(launch.tasks);
  if (rows == 8) launch_fold<std::uint32_t, 8, Sink>(launch, housing);
  if (rows == 4) launch_fold<std::uint32_t, 4, Sink>(launch, housing);
  if (rows == 2) launch_fold<std::uint32_t, 2, Sink>(launch, housing);
  if (rows == 1) launch_fold<std::uint32_t, 1, Sink>(launch, housing);
}

void confirm_folded(const Launch& launch) {
  const Items items = launch.items(kConfirmWarps);
  const std::size_t bytes = launch.most(
      [](const DeviceTask& task) { return column_bytes(task.exact_layout, Precision::float64); });
  const Housing housing(bytes, items.size(), launch.overflow);
  const auto kernel = housing.shared() ? confirm_kernel<true> : confirm_kernel<false>;
  kernel<<<housing.blocks, kWarp, housing.shared_bytes(), launch.stream>>>(items, housing);
}

}  // namespace epicycle::periods::gpu
