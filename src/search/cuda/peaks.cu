// Before and after a scan for peaks. Only the ranked peaks leave the device.
#include <algorithm>

#include "search/cuda/exact.cuh"
#include "search/peaks/confirm.hpp"
#include "search/peaks/rank.hpp"

namespace epicycle::periods::gpu {
namespace {

__global__ void reset_kernel(const DeviceTask* tasks) {
  tasks[blockIdx.x].shortlist().reset(WarpTeam());
}

/// Fixes the floor, and moves the candidates that reach it to the front.
__global__ void settle_kernel(const DeviceTask* tasks) {
  const DeviceTask& task = shared_task(tasks + blockIdx.x);
  const WarpTeam warp;
  const Outcome outcome = task.shortlist().settle(warp, task.moments);
  if (warp.rank() == 0) *task.outcome = outcome;
  if (!outcome.usable(task.screening)) return;
  for (unsigned begin = 0, kept = 0; begin < outcome.listed; begin += kWarp) {
    const unsigned i = begin + warp.rank();
    const Candidate candidate = task.candidates[min(i, outcome.listed - 1)];
    const bool stays = i < outcome.listed && candidate.upper >= outcome.bars.floor;
    const unsigned staying = warp.ballot(stays);
    if (stays) task.candidates[kept + __popc(staying & ((1U << warp.rank()) - 1))] = candidate;
    kept += __popc(staying);
  }
}

template <class Team, class Scorer>
__global__ __launch_bounds__(kExactThreads<Team>,
                             kExactThreadsPerSm /
                                 kExactThreads<Team>) void confirm_kernel(Items items,
                                                                          Housing housing) {
  for (int item = blockIdx.x; item < items.size(); item += gridDim.x) {
    const DeviceTask& task = shared_task(items.task(item));
    const Outcome outcome = *task.outcome;
    if (!outcome.usable(task.screening)) continue;
    const Scorer score(task, housing);
    const unsigned size = score.team().size();
    for (unsigned i = (items.part(item) * blockDim.x + threadIdx.x) / size; i < outcome.kept;
         i += items.each * blockDim.x / size) {
      const Peak peak = confirm(task, outcome.bars, task.candidates[i], score);
      if (score.team().rank() == 0) task.pool[i] = peak;
    }
  }
}

__global__ void rank_kernel(const DeviceTask* tasks) {
  const DeviceTask& task = shared_task(tasks + blockIdx.x);
  const int size = task.outcome->usable(task.screening) ? task.outcome->kept : 0;
  rank_peaks(WarpTeam(), task.pool, size, task.separation(), task.ranked, task.screening.peaks);
}

}  // namespace

void reset_shortlists(const Launch& launch) {
  reset_kernel<<<launch.count(), kWarp, 0, launch.stream>>>(launch.tasks);
}

void settle_shortlists(const Launch& launch) {
  settle_kernel<<<launch.count(), kWarp, 0, launch.stream>>>(launch.tasks);
}

void confirm_smooth(const Launch& launch) {
  // The fewer the tasks, the more teams each needs to fill the device.
  constexpr int kTeamsInAll = 1 << 14;
  const int teams = std::clamp(kTeamsInAll / launch.count(), 32, 256);
  with_scorer(launch, [&]<class Team, class Scorer> {
    const Items items = launch.items(teams / kExactTeams<Team>);
    scoring<Team, Scorer>(launch, items)(confirm_kernel<Team, Scorer>, items);
  });
}

void rank_pools(const Launch& launch) {
  rank_kernel<<<launch.count(), kWarp, 0, launch.stream>>>(launch.tasks);
}

}  // namespace epicycle::periods::gpu
