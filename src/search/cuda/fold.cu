// The fold engine. A block is one warp, so shared memory is shared out finely and nothing waits.
#include <algorithm>

#include "search/cuda/folder.cuh"
#include "search/cuda/sinks.cuh"
#include "search/peaks/confirm.hpp"

namespace epicycle::periods::gpu {
namespace {

/// More trials to a thread spread the cost of loading a point, until too few warps fit an SM.
constexpr std::size_t kMostSharedBytes = 42 << 10;

std::size_t column_bytes(const FoldLayout& layout, Precision precision) {
  return layout.cells * (precision == Precision::float32 ? sizeof(std::uint32_t) : sizeof(double)) *
         kWarp;
}

int rows_for(const DeviceTask& lead) {
  if (lead.scan.precision == Precision::float64) return 1;
  int rows = Walk::kMostTrials;
  while (rows > 1 && rows * column_bytes(lead.layout, Precision::float32) > kMostSharedBytes)
    rows /= 2;
  if (getenv("ROWS")) rows = std::min(rows, atoi(getenv("ROWS")));  // TEMP
  return rows;
}

/// Where a launch keeps its columns: in shared memory or, if they are too large, in `overflow`.
/// Then the blocks are few, and each takes several items in turn.
struct Housing {
  std::byte* overflow;
  std::size_t bytes;  ///< For each block.
  int blocks;

  Housing(std::size_t bytes_each, int items, cuda::Buffer& buffer)
      : overflow(nullptr), bytes(bytes_each), blocks(items) {
    if (bytes <= kMostSharedBytes) return;
    constexpr std::size_t kMostOverflowBytes = std::size_t{256} << 20;
    blocks = static_cast<int>(std::min<std::size_t>(items, kMostOverflowBytes / bytes));
    overflow = buffer.reserve(blocks * bytes);
  }

  [[nodiscard]] std::size_t shared_bytes() const { return overflow == nullptr ? bytes : 0; }

  /// With several rows the columns are always shared, and the compiler must see that they are.
  template <class Cell, int Rows>
  __device__ Cell* columns() const {
    extern __shared__ double shared[];
    if (Rows > 1 || overflow == nullptr) return reinterpret_cast<Cell*>(shared);
    return reinterpret_cast<Cell*>(overflow + blockIdx.x * bytes);
  }
};

__global__ void ramps_kernel(const DeviceTask* tasks) {
  const DeviceTask& task = tasks[blockIdx.x];
  if (task.scan.members == 0 || !folds_on_ramps(task)) return;
  for (int i = threadIdx.x; i < task.curve.size; i += blockDim.x) {
    const PhaseRamp ramp = PhaseRamp::from(task.curve.time[i], task.axis, task.first, 0);
    static_cast<FoldRamp*>(task.points)[i] = {ramp.start, ramp.step};
  }
}

/// One part of the tasks from `lead`. Sinks get a warp's width of trials at a time, so that what
/// they keep does not depend on Rows, and so not on which statistics share the fold.
template <class Cell, int Rows, class Sink>
__device__ __forceinline__ void fold_part(const DeviceTask* lead, int part, Cell* columns) {
  using Real = typename Folder<Cell, Rows>::Real;
  __shared__ Task tasks[kMostMembers];
  __shared__ FoldLayout layout;
  __shared__ Estimate<Real> stage[Rows * kWarp];
  const int members = lead->scan.members;
  Sink sinks[kMostMembers];
  copy_together(&layout, &lead->layout, 1);
  for (int i = 0; i < members; ++i) {
    copy_together<Task>(&tasks[i], &lead[i], 1);
    sinks[i] = Sink(lead[i]);
  }

  Folder<Cell, Rows> folder(tasks, layout, columns);
  const int end = tasks->part_end(part);
  for (int first = part * tasks->scan.part_trials; first < end; first += Rows * kWarp) {
    folder.fold_trials(first + threadIdx.x * Rows, static_cast<const FoldRamp*>(lead->points));
    for (int i = 0; i < members; ++i) {
      __syncwarp();
#pragma unroll 1
      for (int row = 0; row < Rows; ++row)
        stage[threadIdx.x * Rows + row] = folder.estimate(i, row);
      __syncwarp();
      for (int run = 0; run < Rows * kWarp && first + run < end; run += kWarp) {
        Estimate<Real> mine[] = {stage[run + threadIdx.x]};
        sinks[i].take(mine, first + run, min(kWarp, end - first - run), stage + run);
      }
    }
  }
  for (int i = 0; i < members; ++i) sinks[i].finish(part);
  __syncwarp();
}

/// A task's parts are neighbouring blocks, so that the blocks on an SM read the same points.
template <class Cell, int Rows, class Sink>
__global__ __launch_bounds__(kWarp) void fold_kernel(const DeviceTask* tasks, int count,
                                                     int most_parts, Housing housing) {
  for (int item = blockIdx.x; item < count * most_parts; item += gridDim.x) {
    const DeviceTask* lead = tasks + item / most_parts;
    const int part = item % most_parts;
    if (lead->scan.members == 0 || part >= lead->parts()) continue;
    fold_part<Cell, Rows, Sink>(lead, part, housing.columns<Cell, Rows>());
  }
}

constexpr int kConfirmWarps = 48;  // For each task: enough for the usual candidates at one go.

/// Each half of a warp evaluates one candidate's fine grid.
__global__ __launch_bounds__(kWarp) void confirm_kernel(const DeviceTask* tasks, int count,
                                                        Housing housing) {
  constexpr int kAtOnce = kWarp / FineGrid::kSize;
  __shared__ DeviceTask task;
  __shared__ Peak fine[kWarp];
  for (int item = blockIdx.x; item < count * kConfirmWarps; item += gridDim.x) {
    __syncwarp();
    copy_together(&task, tasks + item / kConfirmWarps, 1);
    const Outcome outcome = *task.outcome;
    const int kept = outcome.usable(task.screening) ? outcome.kept : 0;
    Folder<double, 1> folder(&task, task.exact_layout, housing.columns<double, 1>());
    for (int first = item % kConfirmWarps * kAtOnce; first < kept;
         first += kConfirmWarps * kAtOnce) {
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
  fold_kernel<Cell, Rows, Sink><<<housing.blocks, kWarp, housing.shared_bytes(), launch.stream>>>(
      launch.tasks, launch.count, launch.most_parts, housing);
}

}  // namespace

std::size_t fold_point_bytes(const Task& lead) {
  return lead.scan.members > 0 && folds_on_ramps(lead) ? lead.curve.size * sizeof(FoldRamp) : 0;
}

void scan_folded(const Launch& launch, std::span<const DeviceTask> tasks, cuda::Buffer& overflow) {
  const DeviceTask& lead = tasks.front();
  const int rows = rows_for(lead);
  const Housing housing(rows * column_bytes(lead.layout, lead.scan.precision),
                        launch.count * launch.most_parts, overflow);
  if (lead.scan.precision == Precision::float64) {
    return with_sink<double, kWarp>(launch.goal, [&]<class Sink>(std::type_identity<Sink>) {
      launch_fold<double, 1, Sink>(launch, housing);
    });
  }
  using Sink = PeakSink<float, kWarp>;
  ramps_kernel<<<launch.count, kScanThreads, 0, launch.stream>>>(launch.tasks);
  if (rows == 8) launch_fold<std::uint32_t, 8, Sink>(launch, housing);
  if (rows == 4) launch_fold<std::uint32_t, 4, Sink>(launch, housing);
  if (rows == 2) launch_fold<std::uint32_t, 2, Sink>(launch, housing);
  if (rows == 1) launch_fold<std::uint32_t, 1, Sink>(launch, housing);
}

void confirm_folded(const Launch& launch, std::span<const DeviceTask> tasks,
                    cuda::Buffer& overflow) {
  std::size_t bytes = 0;
  for (const DeviceTask& task : tasks)
    bytes = std::max(bytes, column_bytes(task.exact_layout, Precision::float64));
  const Housing housing(bytes, launch.count * kConfirmWarps, overflow);
  confirm_kernel<<<housing.blocks, kWarp, housing.shared_bytes(), launch.stream>>>(
      launch.tasks, launch.count, housing);
}

}  // namespace epicycle::periods::gpu
