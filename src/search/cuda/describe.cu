// The fitted signal at each frequency asked for, by a warp.
#include "search/cuda/exact.cuh"

namespace epicycle::periods::gpu {
namespace {

__global__ __launch_bounds__(kWarp) void describe_kernel(const DeviceTask* tasks,
                                                         const DeviceFitRequest* requests,
                                                         int count, Fit* fits, Housing housing) {
  __shared__ Fit fit;
  for (int i = blockIdx.x; i < count; i += gridDim.x) {
    DeviceTask& task = shared_task(tasks + requests[i].task);
    const TeamPoints points{WarpTeam()};
    points.alone([&] { task.derivative = requests[i].derivative; });
    ExactHarmonics<TeamPoints>(points, task, requests[i].frequency, housing.memory()).describe(fit);
    copy_together(fits[i], fit);
  }
}

}  // namespace

void describe_fits(const Launch& launch, const DeviceFitRequest* requests, int count, Fit* fits) {
  const Housing housing(launch.most(exact_harmonics_bytes), count, launch.overflow);
  describe_kernel<<<housing.blocks, kWarp, housing.shared_bytes(), launch.stream>>>(
      launch.tasks, requests, count, fits, housing);
}

}  // namespace epicycle::periods::gpu
