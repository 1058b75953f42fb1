// A cluster is a few blocks that run at once and can read each other's shared memory. Here they
// differ in blockIdx.y. On GPUs older than sm_90, each block is a cluster by itself.
#pragma once

#include <cooperative_groups.h>

#include <algorithm>

#include "runtime/cuda/resources.cuh"

namespace epicycle::cuda {

/// Every thread gives its block's value, and gets the sum over the cluster's blocks.
__device__ __forceinline__ double cluster_sum(double value) {
#if __CUDA_ARCH__ >= 900
  if (gridDim.y == 1) return value;
  __shared__ double own;
  const auto cluster = cooperative_groups::this_cluster();
  if (threadIdx.x == 0) own = value;
  cluster.sync();
  value = 0;
  for (unsigned block = 0; block < gridDim.y; ++block)
    value += *cluster.map_shared_rank(&own, block);
  cluster.sync();
#endif
  return value;
}

/// The most blocks that a cluster of this kernel can have on the current device.
template <class Kernel>
int largest_cluster(Kernel* kernel, int threads, std::size_t shared_bytes) {
  constexpr int kFirstWithClusters = 90;
  constexpr int kMostPortable = 8;
  if (architecture_of(kernel) < kFirstWithClusters || attribute(cudaDevAttrClusterLaunch) == 0)
    return 1;
  const cudaLaunchConfig_t shape{dim3(1, kMostPortable), dim3(threads), shared_bytes};
  int blocks = 1;
  check(cudaOccupancyMaxPotentialClusterSize(&blocks, kernel, &shape), "loading a kernel");
  return std::clamp(blocks, 1, kMostPortable);
}

/// With grid.y blocks in each cluster.
template <class Kernel, class... Arguments>
void launch_clusters(Kernel* kernel, dim3 grid, int threads, std::size_t shared_bytes,
                     cudaStream_t stream, const Arguments&... arguments) {
  cudaLaunchAttribute cluster{cudaLaunchAttributeClusterDimension};
  cluster.val.clusterDim = {1, grid.y, 1};
  const cudaLaunchConfig_t shape{grid,   dim3(threads), shared_bytes,
                                 stream, &cluster,      grid.y > 1 ? 1U : 0U};
  check(cudaLaunchKernelEx(&shape, kernel, arguments...), "launching a kernel");
}

}  // namespace epicycle::cuda
