#pragma once

#include <memory>

#include "runtime/cuda/resources.cuh"

namespace epicycle::periods::gpu {

/// A stream and the memory that its work needs. Workspaces are kept between calls, so that a warm
/// call allocates nothing.
struct Workspace {
  int device = 0;
  cuda::Stream stream;
  cuda::Mirror curves;
  cuda::Mirror tasks;
  cuda::Mirror results;
  cuda::Buffer scratch{cuda::Buffer::Place::device};
  cuda::Buffer overflow{cuda::Buffer::Place::device};  ///< For what shared memory cannot hold.
  std::size_t budget = 0;  ///< For `scratch` and `results` together, unless one task needs more.

  cuda::Buffer deconvolution32{cuda::Buffer::Place::device};
  cuda::Buffer deconvolution64{cuda::Buffer::Place::device};

  struct Return {
    void operator()(Workspace* workspace) const;
  };
  using Lease = std::unique_ptr<Workspace, Return>;

  /// `device` must be current.
  static Lease lease(int device);
};

}  // namespace epicycle::periods::gpu
