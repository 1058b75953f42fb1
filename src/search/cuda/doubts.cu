// After a scan for a periodogram: evaluates afresh the trials that it left in doubt.
#include "search/cuda/exact.cuh"
#include "search/cuda/sinks.cuh"

namespace epicycle::periods::gpu {
namespace {

template <class Out, class Scorer>
__device__ void resolve_part(const DeviceTask& task, int part, const Scorer& score) {
  const WarpTeam team = score.team();
  Out* out = static_cast<Out*>(task.spectrum);
  const int end = task.part_end(part);
  for (int first = part * task.scan.part_trials + threadIdx.x - team.rank(); first < end;
       first += kExactThreads) {
    const int mine = first + team.rank();
    for (unsigned doubts = team.ballot(mine < end && out[mine] == kInDoubt); doubts != 0;
         doubts &= doubts - 1) {
      const int trial = first + __ffs(doubts) - 1;
      const Exact exact = score(task.axis.frequency(task.first + trial));
      if (trial == mine)
        out[trial] = static_cast<Out>(reported(task.statistic, task.curve, exact.score));
    }
  }
}

template <class Scorer>
__global__ __launch_bounds__(kExactThreads) void doubts_kernel(Items items, Goal goal,
                                                               Housing housing) {
  for (int item = blockIdx.x; item < items.size(); item += gridDim.x) {
    const DeviceTask* source = items.task(item);
    const int part = items.part(item);
    if (part >= source->parts() || !source->doubtful[part]) continue;
    const DeviceTask& task = shared_task(source);
    const Scorer score(task, housing);
    goal == Goal::spectrum32 ? resolve_part<float>(task, part, score)
                             : resolve_part<double>(task, part, score);
  }
}

}  // namespace

void resolve_doubts(const Launch& launch) {
  const Items items = launch.parts();
  with_scorer(launch, items, [&]<class Scorer>(std::type_identity<Scorer>, const Housing& housing) {
    doubts_kernel<Scorer><<<housing.blocks, kExactThreads, housing.shared_bytes(), launch.stream>>>(
        items, launch.goal, housing);
  });
}

}  // namespace epicycle::periods::gpu
