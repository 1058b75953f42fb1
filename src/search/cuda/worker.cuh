#pragma once

#include "search/backend.hpp"

namespace epicycle::periods::gpu {

/// Where a call's list of frequencies and its masks are on the device.
struct DeviceTrials {
  const double* host_list;
  const double* list;
  const Mask* masks;
};

/// A host thread with a stream of its own, which works synchronously. While one worker prepares or
/// copies, the others' kernels run.
std::unique_ptr<Worker> make_worker(int device, const DeviceTrials& trials, const Machine& machine,
                                    Crew& crew);

}  // namespace epicycle::periods::gpu
