// The fitted signal at each frequency asked for, by a block that is one team.
#include "search/cuda/exact.cuh"

namespace epicycle::periods::gpu {
namespace {

template <class Team>
constexpr int kThreads = kExactThreads<Team> / kExactTeams<Team>;

/// Passes over the requests that are for other scorers.
template <class Team>
__global__ __launch_bounds__(kThreads<Team>) void describe_kernel(const DeviceTask* tasks,
                                                                  const DeviceFitRequest* requests,
                                                                  int count, Scorers scorers,
                                                                  Fit* fits, Housing housing) {
  __shared__ Fit fit;
  for (int i = blockIdx.x; i < count; i += gridDim.x) {
    if (scorers_of(tasks[requests[i].task]) != scorers) continue;
    DeviceTask& task = shared_task(tasks + requests[i].task);
    const TeamPoints<Team> points{Team()};
    points.alone([&] { task.derivative = requests[i].derivative; });
    ExactHarmonics(points, task, requests[i].frequency, housing.memory()).describe(fit);
    copy_together(fits[i], fit);
  }
}

}  // namespace

void describe_fits(const Launch& launch, const DeviceFitRequest* requests, int count, Fit* fits) {
  for (const Scorers scorers : {Scorers::cluster, Scorers::block, Scorers::warp}) {
    if (std::ranges::count(launch.on_host, scorers, scorers_of) == 0) continue;
    with_team(scorers, [&]<class Team> {
      const ExactLaunch run{launch, scorers, count, kThreads<Team>,
                            launch.most(exact_harmonics_bytes)};
      run(describe_kernel<Team>, launch.tasks, requests, count, scorers, fits);
    });
  }
}

}  // namespace epicycle::periods::gpu
