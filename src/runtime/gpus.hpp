#pragma once

#include <string>
#include <vector>

#include "epicycle/device.hpp"

namespace epicycle {

struct GpuCensus {
  std::vector<Gpu> usable;
  std::string why_none;
};

/// The GPUs that this build has code for and this process can use. Never throws for lack of one.
const GpuCensus& gpu_census();

}  // namespace epicycle
