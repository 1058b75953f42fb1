// What the host hands to the kernels, and the functions that launch them.
#pragma once

#include <algorithm>

#include "runtime/cuda/housing.cuh"
#include "search/backend.hpp"
#include "search/fold/layout.hpp"

namespace epicycle::periods::gpu {

/// A task whose pointers are the device's, with the device memory that it works in.
struct DeviceTask : Task {
  std::size_t place;  ///< Among the tasks that the driver gave.
  void* points;       ///< In the form that its engine reads.
  Leaderboard* board;
  FoldLayout layout;        ///< For the fold that this task shares.
  FoldLayout exact_layout;  ///< For confirming a fold's candidates.

  // For a search.
  Candidate* candidates;
  Moments<double>* moments;  ///< One for each part.
  Peak* pool;
  Outcome* outcome;
  Peak* ranked;

  // For a periodogram.
  void* spectrum;
  bool* doubtful;  ///< For each part: whether it left any trial in doubt.

  __device__ Shortlist shortlist() const { return {*this, *board, candidates}; }
};

/// Where the scores go.
enum class Goal : std::uint8_t { peaks, spectrum32, spectrum64 };

/// A launch's tasks on the device, cut into items of work.
struct Items {
  const DeviceTask* tasks;
  int count;
  int each;  ///< Items for each task.

  [[nodiscard]] __host__ __device__ int size() const { return count * each; }

  // The task varies fastest: by the time a task's later parts start, its first has raised the
  // floor.
  __device__ const DeviceTask* task(int item) const { return tasks + item % count; }
  __device__ int part(int item) const { return item / count; }
};

/// Tasks that all take the same kernels.
struct Launch {
  std::span<const DeviceTask> on_host;
  const DeviceTask* tasks;
  Goal goal;
  cudaStream_t stream;
  cuda::Buffer& overflow;  ///< See Housing.
  const float* deconvolution32;
  const double* deconvolution64;

  [[nodiscard]] const DeviceTask& front() const { return on_host.front(); }
  [[nodiscard]] int count() const { return static_cast<int>(on_host.size()); }
  [[nodiscard]] Items items(int each) const { return {tasks, count(), each}; }

  /// The greatest of(task).
  template <class Of>
  [[nodiscard]] auto most(Of of) const {
    auto greatest = of(front());
    for (const DeviceTask& task : on_host) greatest = std::max(greatest, of(task));
    return greatest;
  }

  [[nodiscard]] Items parts() const {
    return items(most([](const Task& task) { return task.parts(); }));
  }
};

inline constexpr int kScanThreads = 256;

// The engines. Each says how many bytes of DeviceTask::points it needs.

inline constexpr int kDirectTrials = kScanThreads;
void scan_directly(const Launch& launch);

template <class T>
inline constexpr int kTileLogCells = sizeof(T) == sizeof(float) ? 12 : 11;
template <class T>
std::vector<T> tiled_deconvolution();
std::size_t tiled_point_bytes(const Task& task);
void scan_tiled(const Launch& launch);
void scan_tiled_harmonics(const Launch& launch);

inline constexpr int kLargeTileLogCells = 18;
inline constexpr int kLargeTilePartTrials = 3 * kScanThreads;
void scan_large_tiles(const Launch& launch);

inline constexpr int kWindingTrials = 512;
inline constexpr int kWindingWarps =
    6;  ///< Each scans a part of its own. Two blocks fill an SM's registers.
/// 0 if the current device has no tensor cores for it.
int most_winding_points();
std::size_t winding_point_bytes(const Task& task);
void scan_winding(const Launch& launch);

inline constexpr int kFoldTrials = 256;
std::size_t fold_point_bytes(const Task& task);
void scan_folded(const Launch& launch);

// Around a scan.

/// The threads that share the points of one float64 score.
enum class Scorers : std::uint8_t { warp, block, cluster };

/// More of them answer sooner, but adding up their sums would slow a batch of shorter curves.
EPICYCLE_INLINE Scorers scorers_of(const Task& task) {
  constexpr int kMostForAWarp = 1 << 14;
  constexpr int kMostForABlock = 1 << 17;
  if (task.curve.size <= kMostForAWarp) return Scorers::warp;
  return task.curve.size <= kMostForABlock ? Scorers::block : Scorers::cluster;
}

void reset_shortlists(const Launch& launch);
void settle_shortlists(const Launch& launch);
void confirm_smooth(const Launch& launch);
void confirm_folded(const Launch& launch);
void rank_pools(const Launch& launch);
void resolve_doubts(const Launch& launch);

struct DeviceFitRequest {
  int task;
  double frequency;
  double derivative;
};

void describe_fits(const Launch& launch, const DeviceFitRequest* requests, int count, Fit* fits);

/// One curve for prepare_curves().
struct Preparation {
  RawCurve raw;
  std::byte* arena;
  std::byte* scratch;
};

void prepare_curves(const Preparation* curves, int count, const Recipe& recipe, Sampling* samplings,
                    Curve* treated, cudaStream_t stream);

}  // namespace epicycle::periods::gpu
