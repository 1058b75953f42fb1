// After a scan for a periodogram: evaluates afresh the trials that it left in doubt.
#include "search/cuda/exact.cuh"
#include "search/cuda/sinks.cuh"

namespace epicycle::periods::gpu {
namespace {

template <class Out, class Scorer>
__device__ void resolve_part(const DeviceTask& task, int part, const Scorer& score) {
  const auto team = score.team();
  // In a team of several warps, each looks at the same trials.
  const WarpTeam lanes(min(team.size(), kWarp));
  Out* out = static_cast<Out*>(task.spectrum);
  const int end = task.part_end(part);
  for (int first = part * task.scan.part_trials + threadIdx.x / team.size() * lanes.size();
       first < end; first += blockDim.x / team.size() * lanes.size()) {
    const int mine = first + lanes.rank();
    for (unsigned doubts = lanes.ballot(mine < end && out[mine] == kInDoubt); doubts != 0;
         doubts &= doubts - 1) {
      const int trial = first + __ffs(doubts) - 1;
      const Exact exact = score(task.axis.frequency(task.first + trial));
      if (trial == first + team.rank())
        out[trial] = static_cast<Out>(reported(task.statistic, task.curve, exact.score));
    }
  }
}

template <class Team, class Scorer>
__global__ __launch_bounds__(kExactThreads<Team>) void doubts_kernel(Items items, Goal goal,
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
  with_scorer(launch, [&]<class Team, class Scorer> {
    scoring<Team, Scorer>(launch, items)(doubts_kernel<Team, Scorer>, items, launch.goal);
  });
}

}  // namespace epicycle::periods::gpu
