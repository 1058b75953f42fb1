// The fitted signal at each frequency asked for, by a block that is one team.
#include "search/cuda/exact.cuh"

namespace epicycle::periods::gpu {
namespace {

template <class Team>
constexpr int kThreads = kExactThreads<Team> / kExactTeams<Team>;

/// Passes over the requests that are for the other kind of team.
template <class Team>
__global__ __launch_bounds__(kThreads<Team>) void describe_kernel(const DeviceTask* tasks,
                                                                  const DeviceFitRequest* requests,
                                                                  int count, Fit* fits,
                                                                  Housing housing) {
  __shared__ Fit fit;
  for (int i = blockIdx.x; i < count; i += gridDim.x) {
    if (takes_a_block(tasks[requests[i].task]) != std::is_same_v<Team, BlockTeam>) continue;
    DeviceTask& task = shared_task(tasks + requests[i].task);
    const TeamPoints<Team> points{Team()};
    points.alone([&] { task.derivative = requests[i].derivative; });
    ExactHarmonics(points, task, requests[i].frequency, housing.memory()).describe(fit);
    copy_together(fits[i], fit);
  }
}

}  // namespace

void describe_fits(const Launch& launch, const DeviceFitRequest* requests, int count, Fit* fits) {
  const Housing housing(launch.most(exact_harmonics_bytes), count, launch.overflow);
  const auto by = [&]<class Team>(std::type_identity<Team>) {
    describe_kernel<Team>
        <<<housing.blocks, kThreads<Team>, housing.shared_bytes(), launch.stream>>>(
            launch.tasks, requests, count, fits, housing);
  };
  if (std::ranges::any_of(launch.on_host, takes_a_block)) by(std::type_identity<BlockTeam>{});
  if (!std::ranges::all_of(launch.on_host, takes_a_block)) by(std::type_identity<WarpTeam>{});
}

}  // namespace epicycle::periods::gpu
