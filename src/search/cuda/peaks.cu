// Before and after a scan for peaks. Only the ranked peaks leave the device.
#include <algorithm>

#include "search/cuda/point_sums.cuh"
#include "search/cuda/sinks.cuh"
#include "search/peaks/confirm.hpp"
#include "search/peaks/rank.hpp"

namespace epicycle::periods::gpu {
namespace {

constexpr int kConfirmThreads = 128;

__global__ void reset_kernel(const DeviceTask* tasks) {
  tasks[blockIdx.x].shortlist().reset(WarpTeam());
}

/// Fixes the floor, and moves the candidates that reach it to the front.
__global__ void settle_kernel(const DeviceTask* tasks) {
  const DeviceTask& task = shared_task(tasks);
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

__global__ __launch_bounds__(kConfirmThreads) void confirm_kernel(const DeviceTask* tasks) {
  const DeviceTask& task = shared_task(tasks);
  const Outcome outcome = *task.outcome;
  if (!outcome.usable(task.screening)) return;
  const WarpTeam team = PointSums::team_for(task.curve);
  const unsigned teams = gridDim.y * kConfirmThreads / team.size();
  const auto score = [&](double frequency) { return score_at(team, task, frequency); };
  for (unsigned i = (blockIdx.y * kConfirmThreads + threadIdx.x) / team.size(); i < outcome.kept;
       i += teams) {
    const Peak peak = confirm(task, outcome.bars, task.candidates[i], score);
    if (team.rank() == 0) task.pool[i] = peak;
  }
}

__global__ void rank_kernel(const DeviceTask* tasks) {
  const DeviceTask& task = shared_task(tasks);
  const int size = task.outcome->usable(task.screening) ? task.outcome->kept : 0;
  rank_peaks(WarpTeam(), task.pool, size, task.separation(), task.ranked, task.screening.peaks);
}

}  // namespace

void reset_shortlists(const Launch& launch) {
  reset_kernel<<<launch.count, kWarp, 0, launch.stream>>>(launch.tasks);
}

void settle_shortlists(const Launch& launch) {
  settle_kernel<<<launch.count, kWarp, 0, launch.stream>>>(launch.tasks);
}

void confirm_smooth(const Launch& launch) {
  // The fewer the tasks, the more blocks each needs to fill the device.
  constexpr int kBlocksInAll = 4096;
  const dim3 blocks(launch.count, std::clamp(kBlocksInAll / launch.count, 8, 64));
  confirm_kernel<<<blocks, kConfirmThreads, 0, launch.stream>>>(launch.tasks);
}

void rank_pools(const Launch& launch) {
  rank_kernel<<<launch.count, kWarp, 0, launch.stream>>>(launch.tasks);
}

}  // namespace epicycle::periods::gpu
