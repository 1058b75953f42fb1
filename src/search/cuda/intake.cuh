#pragma once

#include "search/backend.hpp"
#include "search/cuda/workspace.cuh"

namespace epicycle::periods::gpu {

/// Prepares a chunk into the workspace's device memory, from the host's arrays or the GPU's own.
PreparedCurves take_in(const Curves& curves, std::int64_t begin, std::int64_t end,
                       const Recipe& recipe, Workspace& space, Crew& crew);

}  // namespace epicycle::periods::gpu
