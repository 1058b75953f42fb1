// The direct engine: float64 sums over the points, with a trial to each thread.
#include "search/cuda/harmonic_memory.cuh"
#include "search/cuda/sinks.cuh"
#include "search/statistics/direct_sums.hpp"

namespace epicycle::periods::gpu {
namespace {

template <bool OneSinusoid, class Sink>
__global__ __launch_bounds__(kScanThreads) void direct_kernel(Items items, Housing housing) {
  __shared__ Estimate<double> stage[kDirectTrials];
  for_each_part(items, [&](const DeviceTask& task, int item) {
    const int part = items.part(item);
    const int end = task.part_end(part);
    Sink sink(task);
    for (int first = part * task.scan.part_trials; first < end; first += kDirectTrials) {
      const double frequency = task.axis.frequency_or_last(task.first + first + threadIdx.x);
      Estimate<double> mine[1];
      if constexpr (OneSinusoid) {
        mine[0] = direct_sinusoid(task, frequency);
      } else {
        const HarmonicMemory<double, 1> memory(task, housing.memory<false>());
        mine[0] = direct_harmonics(task, frequency, memory.table(0), memory.workspace());
      }
      sink.take(mine, first, min(kDirectTrials, end - first), stage);
    }
    sink.finish(part);
  });
}

}  // namespace

void scan_directly(const Launch& launch) {
  const bool plain = launch.front().one_sinusoid();
  const Items items = launch.parts();
  const Housing housing(plain ? 0 : launch.most(HarmonicMemory<double, 1>::bytes_for), items.size(),
                        launch.overflow, 0);
  with_sink<double>(launch.goal, [&]<class Sink>(std::type_identity<Sink>) {
    const auto kernel = plain ? direct_kernel<true, Sink> : direct_kernel<false, Sink>;
    kernel<<<housing.blocks, kScanThreads, 0, launch.stream>>>(items, housing);
  });
}

}  // namespace epicycle::periods::gpu
