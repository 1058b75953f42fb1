#include "search/cuda/launch.cuh"
#include "search/cuda/worker.cuh"
#include "search/cuda/workspace.cuh"

namespace epicycle::periods {
namespace gpu {
namespace {

/// Measured on an H100 (benchmarks/engines.py). Only the ratios matter.
Machine machine_with(int most_winding_points) {
  constexpr int kSingle = kTileLogCells<float>;
  constexpr int kDouble = kTileLogCells<double>;
  return {.fold = {kFoldTrials, 0.3e-12},
          .winding = {most_winding_points, kWindingTrials, 2.2e-12, 0.033e-12, kWindingWarps},
          .per_step = 0.1e-12,
          .nufft = {{1, kSingle, kSingle, kSingle, 0.23e-12, 4e-12},
                    {1, kDouble, kDouble, kDouble, 0.6e-12, 20e-12}},
          .large_tiles = {kLargeTileLogCells, kLargeTilePartTrials, 40e-6, 10e-6, 40e-12},
          .direct_trials_at_once = kDirectTrials,
          .direct_per_point = 2.9e-12,
          .per_curve = 2e-6,
          .per_curve_point = 12e-9,
          .part_seconds = 0.3e-6,
          .task_seconds = 0.1,
          .chunk_seconds = 6e-3,
          .room = 1 << 13,
          .most_threads = 8};
}

class GpuBackend final : public Backend {
 public:
  GpuBackend(int device, const Trials& trials) : device_(device) {
    const cuda::DeviceScope scope(device);
    const auto space = Workspace::lease(device);
    const auto upload = [&]<class T>(cuda::Buffer& buffer, std::span<const T> items) {
      space->stream.copy(buffer.reserve(items.size_bytes()), items.data(), items.size_bytes());
      return reinterpret_cast<const T*>(buffer.data());
    };
    trials_ = {trials.list().data(), upload(list_, trials.list()), upload(masks_, trials.masks())};
    machine_ = machine_with(space->most_winding_points);
    space->stream.finish();
  }

  [[nodiscard]] const Machine& machine() const override { return machine_; }

  void wait_for(void* stream) const override {
    const cuda::DeviceScope scope(device_);
    cuda::check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)),
                "waiting for the caller's stream");
  }

  [[nodiscard]] std::unique_ptr<Worker> worker(Crew& crew) const override {
    return make_worker(device_, trials_, machine_, crew);
  }

 private:
  int device_;
  cuda::Buffer list_{cuda::Buffer::Place::device};
  cuda::Buffer masks_{cuda::Buffer::Place::device};
  DeviceTrials trials_{};
  Machine machine_{};
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Backend> cuda_backend(int device, const Trials& trials) {
  return std::make_unique<gpu::GpuBackend>(device, trials);
}

}  // namespace epicycle::periods
