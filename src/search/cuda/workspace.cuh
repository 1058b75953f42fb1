#pragma once

#include <memory>

#include "runtime/cuda/resources.cuh"
#include "search/arena.hpp"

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

  int most_winding_points = 0;

  struct Return {
    void operator()(Workspace* workspace) const;
  };
  using Lease = std::unique_ptr<Workspace, Return>;

  /// `device` must be current.
  static Lease lease(int device);
};

/// Calls take(arena) once to measure, and again on the host's side of a mirror that is large
/// enough. Returns the bytes taken.
template <class Take>
std::size_t carve(cuda::Mirror& mirror, Take take) {
  Arena measure;
  take(measure);
  Arena arena(mirror.reserve<std::byte>(measure.used()));
  take(arena);
  return arena.used();
}

}  // namespace epicycle::periods::gpu
