// The direct engine: float64 sums over the points, with a trial to each thread.
#include "search/cuda/sinks.cuh"
#include "search/direct_sums.hpp"

namespace epicycle::periods::gpu {
namespace {

template <class Sink>
__global__ __launch_bounds__(kScanThreads) void direct_kernel(const DeviceTask* tasks) {
  __shared__ Estimate<double> stage[kDirectTrials];
  const DeviceTask& task = shared_task(tasks);
  if (blockIdx.y >= task.parts()) return;
  Sink sink(task);
  const int end = task.part_end(blockIdx.y);
  for (int first = blockIdx.y * task.scan.part_trials; first < end; first += kDirectTrials) {
    const int trial = first + static_cast<int>(threadIdx.x);
    Estimate<double> mine[] = {
        direct_estimate(task, task.axis.frequency_or_last(task.first + trial))};
    sink.take(mine, first, min(kDirectTrials, end - first), stage);
  }
  sink.finish(blockIdx.y);
}

}  // namespace

void scan_directly(const Launch& launch) {
  with_sink<double>(launch.goal, [&]<class Sink>(std::type_identity<Sink>) {
    direct_kernel<Sink><<<launch.scan_grid(), kScanThreads, 0, launch.stream>>>(launch.tasks);
  });
}

}  // namespace epicycle::periods::gpu
