// What the host hands to the kernels, and the functions that launch them.
#pragma once

#include <cuda_runtime.h>

#include "runtime/cuda/resources.cuh"
#include "search/backend.hpp"
#include "search/fold/layout.hpp"

namespace epicycle::periods::gpu {

/// A task whose pointers are the device's, with the device memory that it works in.
struct DeviceTask : Task {
  std::size_t place;  ///< Among the tasks that the driver gave.
  void* points;       ///< In the form that its engine reads.
  Leaderboard* board;
  FoldLayout layout;        ///< For the fold that this task shares.
  FoldLayout exact_layout;  ///< For confirming its candidates.

  // For a search.
  Candidate* candidates;
  Moments<double>* moments;  ///< One for each part.
  Peak* pool;
  Outcome* outcome;
  Peak* ranked;

  void* spectrum;  ///< For a periodogram.

  __device__ Shortlist shortlist() const { return {*this, *board, candidates}; }
};

/// Where the scores go.
enum class Goal : std::uint8_t { peaks, spectrum32, spectrum64 };

/// Tasks on the device, for one launch. A scan's blocks are (task, part), with the task varying
/// fastest: by the time a task's later parts start, its first has raised the floor.
struct Launch {
  const DeviceTask* tasks;
  int count;
  int most_parts;
  Goal goal;
  cudaStream_t stream;

  [[nodiscard]] dim3 scan_grid() const { return dim3(count, most_parts); }
};

inline constexpr int kScanThreads = 256;

// direct.cu
inline constexpr int kDirectTrials = kScanThreads;
void scan_directly(const Launch& launch);

// tiled.cu
template <class T>
inline constexpr int kTileLogCells = sizeof(T) == sizeof(float) ? 12 : 11;
std::size_t tiled_point_bytes(const Task& task);
template <class T>
std::vector<T> tiled_deconvolution();
template <class T>
void scan_tiled(const Launch& launch, const T* deconvolution);

// fold.cu. `tasks` are the host's copy, and all have layouts of one size.
inline constexpr int kFoldTrials = 256;
std::size_t fold_point_bytes(const Task& lead);
void scan_folded(const Launch& launch, std::span<const DeviceTask> tasks, cuda::Buffer& overflow);
void confirm_folded(const Launch& launch, std::span<const DeviceTask> tasks,
                    cuda::Buffer& overflow);

// peaks.cu
void reset_shortlists(const Launch& launch);
void settle_shortlists(const Launch& launch);
void confirm_smooth(const Launch& launch);
void rank_pools(const Launch& launch);

// doubts.cu
void resolve_doubts(const Launch& launch);

}  // namespace epicycle::periods::gpu
