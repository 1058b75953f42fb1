// Prepares curves that are already on the GPU, each by one thread. That is slow, but it takes
// almost nothing from the scans of other chunks, which run meanwhile.
#include "search/cuda/launch.cuh"

namespace epicycle::periods::gpu {
namespace {

__global__ void prepare_kernel(const Preparation* curves, Recipe recipe, Sampling* samplings,
                               Curve* treated) {
  const Preparation& curve = curves[blockIdx.x];
  Arena arena(curve.arena);
  samplings[blockIdx.x] =
      Preparer(arena, curve.scratch)
          .prepare(curve.raw, recipe, treated + blockIdx.x * recipe.treatment_count);
}

}  // namespace

void prepare_curves(const Preparation* curves, int count, const Recipe& recipe, Sampling* samplings,
                    Curve* treated, cudaStream_t stream) {
  prepare_kernel<<<count, 1, 0, stream>>>(curves, recipe, samplings, treated);
}

}  // namespace epicycle::periods::gpu
