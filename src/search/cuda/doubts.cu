// After a scan for a periodogram: evaluates afresh the trials that it left in doubt.
#include "search/cuda/point_sums.cuh"
#include "search/cuda/sinks.cuh"

namespace epicycle::periods::gpu {
namespace {

template <class Out>
__global__ __launch_bounds__(kScanThreads) void doubts_kernel(const DeviceTask* tasks) {
  const DeviceTask& task = shared_task(tasks);
  if (blockIdx.y >= task.parts() || task.board->listed == 0) return;
  const WarpTeam team = PointSums::team_for(task.curve);
  Out* out = static_cast<Out*>(task.spectrum);
  const int end = task.part_end(blockIdx.y);
  for (int first = blockIdx.y * task.scan.part_trials + threadIdx.x - team.rank(); first < end;
       first += kScanThreads) {
    const int mine = first + team.rank();
    for (unsigned doubts = team.ballot(mine < end && out[mine] == kInDoubt); doubts != 0;
         doubts &= doubts - 1) {
      const int trial = first + __ffs(doubts) - 1;
      const double score = score_at(team, task, task.axis.frequency(task.first + trial)).score;
      if (trial == mine) out[trial] = static_cast<Out>(reported(task.statistic, task.curve, score));
    }
  }
}

}  // namespace

void resolve_doubts(const Launch& launch) {
  const auto kernel =
      launch.goal == Goal::spectrum32 ? doubts_kernel<float> : doubts_kernel<double>;
  kernel<<<launch.scan_grid(), kScanThreads, 0, launch.stream>>>(launch.tasks);
}

}  // namespace epicycle::periods::gpu
