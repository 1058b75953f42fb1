// The host's side of a GPU search. Each worker is a host thread with a stream of its own, and works
// synchronously. While one prepares or copies, the others' kernels run.
#include <algorithm>
#include <cstring>
#include <tuple>
#include <vector>

#include "search/cuda/launch.cuh"
#include "search/cuda/workspace.cuh"

namespace epicycle::periods {
namespace gpu {
namespace {

/// Measured on an H100 (benchmarks/engines.py). The ratios are what matters, and they carry over.
constexpr Machine kMachine{.fold = {kFoldTrials, 0.3e-12, 0.2e-12},
                           .nufft = {{1, kTileLogCells<float>, kTileLogCells<float>,
                                      kTileLogCells<float>, 0.21e-12, 4e-12},
                                     {1, kTileLogCells<double>, kTileLogCells<double>,
                                      kTileLogCells<double>, 0.5e-12, 20e-12}},
                           .direct_trials_at_once = kDirectTrials,
                           .direct_per_point = 3.5e-12,
                           .per_curve = 1e-6,
                           .per_curve_point = 3e-9,
                           .part_seconds = 0.3e-6,
                           .task_seconds = 0.1,
                           .chunk_seconds = 8e-3,
                           .room = 1 << 13,
                           .most_threads = 4};

/// Tasks that agree in this go in one launch.
auto kernel_of(const DeviceTask& task) {
  return std::tuple(task.scan.engine, task.scan.precision, task.layout.cells);
}

/// Hands out aligned pieces of a block. With no block, it only measures.
struct Carver {
  std::byte* block = nullptr;
  std::size_t used = 0;

  template <class T>
  T* take(std::size_t count) {
    constexpr int kAlignment = 16;
    const std::size_t offset = std::exchange(used, used + round_up(count * sizeof(T), kAlignment));
    return block == nullptr ? nullptr : reinterpret_cast<T*>(block + offset);
  }
};

std::size_t bytes_per_value(Goal goal) {
  return goal == Goal::spectrum32 ? sizeof(float) : sizeof(double);
}

/// Gives a task its memory.
void furnish(DeviceTask& task, Goal goal, Carver& scratch, Carver& results) {
  task.board = scratch.take<Leaderboard>(1);
  if (task.scan.engine == Engine::nufft)
    task.points = scratch.take<std::byte>(tiled_point_bytes(task));
  if (task.scan.engine == Engine::fold)
    task.points = scratch.take<std::byte>(fold_point_bytes(task));
  if (goal == Goal::peaks) {
    task.candidates = scratch.take<Candidate>(task.screening.room);
    task.pool = scratch.take<Peak>(task.screening.room);
    task.moments = scratch.take<Moments<double>>(task.parts());
    task.outcome = results.take<Outcome>(1);
    task.ranked = results.take<Peak>(task.screening.peaks);
  } else {
    task.spectrum = results.take<std::byte>(task.count * bytes_per_value(goal));
  }
}

/// A call's list of frequencies and masks, on the device.
struct DeviceTrials {
  const double* host_list = nullptr;
  cuda::Buffer list{cuda::Buffer::Place::device};
  cuda::Buffer masks{cuda::Buffer::Place::device};
};

class GpuWorker final : public Worker {
 public:
  GpuWorker(int device, const DeviceTrials& trials, Crew& crew)
      : scope_(device), space_(Workspace::lease(device)), trials_(trials), crew_(crew) {}

  std::span<std::byte> reserve(std::size_t bytes) override {
    return {space_->curves.reserve<std::byte>(bytes), bytes};
  }

  void upload(std::span<const std::byte> filled) override {
    space_->curves.upload(filled.size(), space_->stream);
  }

  void search(std::span<const Task> tasks, std::span<Outcome> outcomes,
              std::span<Peak> peaks) override {
    run(tasks, Goal::peaks, [&](const DeviceTask& task) {
      const std::size_t i = task.place;
      const int wanted = task.screening.peaks;
      outcomes[i] = *space_->results.on_host(task.outcome);
      std::copy_n(space_->results.on_host(task.ranked), wanted, &peaks[i * wanted]);
    });
  }

  void periodogram(std::span<const Task> tasks, const Spectrum& spectrum) override {
    const Goal goal =
        spectrum.precision == Precision::float32 ? Goal::spectrum32 : Goal::spectrum64;
    const std::size_t bytes = bytes_per_value(goal);
    run(tasks, goal, [&](const DeviceTask& task) {
      std::memcpy(static_cast<std::byte*>(spectrum.data) + task.index * bytes,
                  space_->results.on_host(task.spectrum), task.count * bytes);
    });
  }

 private:
  /// Runs the tasks in groups, and calls deliver(task) when a task's results are on the host.
  template <class Deliver>
  void run(std::span<const Task> tasks, Goal goal, Deliver deliver) {
    DeviceTask* staged = space_->tasks.reserve<DeviceTask>(tasks.size());
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      staged[i] = on_device(tasks[i], i);
      if (tasks[i].statistic.folds()) {
        const Scan& scan = tasks[i].scan;
        staged[i].layout = scan.members > 0
                               ? FoldLayout::of(&tasks[i], scan.members, scan.precision)
                               : staged[i - 1].layout;
        staged[i].exact_layout = FoldLayout::of(&tasks[i], 1, Precision::float64);
      }
    }
    const auto by_kernel = [](const DeviceTask& a, const DeviceTask& b) {
      return kernel_of(a) < kernel_of(b);
    };
    if (!std::is_sorted(staged, staged + tasks.size(), by_kernel))
      std::stable_sort(staged, staged + tasks.size(), by_kernel);

    for (std::size_t begin = 0; begin < tasks.size();) {
      const std::span group = next_group({staged + begin, tasks.size() - begin}, goal);
      launch(group, goal);
      double work = 0;
      for (const DeviceTask& task : group) {
        deliver(task);
        work += task.work;
      }
      begin += group.size();
      crew_.advance(work);
    }
  }

  [[nodiscard]] DeviceTask on_device(const Task& task, std::size_t place) const {
    DeviceTask moved{task, place};
    moved.curve.relocate([&](auto* pointer) { return space_->curves.on_device(pointer); });
    moved.axis.list =
        reinterpret_cast<const double*>(trials_.list.data()) + (task.axis.list - trials_.host_list);
    moved.axis.masks = reinterpret_cast<const Mask*>(trials_.masks.data());
    return moved;
  }

  /// As many tasks as fit the memory budget and end soon enough to notice an interrupt, furnished.
  std::span<DeviceTask> next_group(std::span<DeviceTask> tasks, Goal goal) {
    Carver scratch;
    Carver results;
    std::size_t count = 0;
    for (double seconds = 0; count < tasks.size(); ++count) {
      const bool full =
          seconds >= kMachine.task_seconds || scratch.used + results.used >= space_->budget;
      if (full && count > 0 && tasks[count].scan.members > 0) break;
      furnish(tasks[count], goal, scratch, results);
      seconds += tasks[count].scan.seconds;
    }
    result_bytes_ = results.used;
    space_->results.reserve<std::byte>(result_bytes_);
    scratch = {space_->scratch.reserve(scratch.used)};
    results = {space_->results.device.data()};
    for (DeviceTask& task : tasks.first(count)) furnish(task, goal, scratch, results);
    return tasks.first(count);
  }

  [[nodiscard]] Launch launch_of(std::span<DeviceTask> tasks, Goal goal) const {
    int most_parts = 0;
    for (const Task& task : tasks) most_parts = std::max(most_parts, task.parts());
    return {space_->tasks.on_device(tasks.data()), static_cast<int>(tasks.size()), most_parts, goal,
            space_->stream};
  }

  void launch(std::span<DeviceTask> group, Goal goal) const {
    space_->stream.copy(space_->tasks.on_device(group.data()), group.data(), group.size_bytes());
    for (auto begin = group.begin(); begin != group.end();) {
      const auto end = std::find_if(begin, group.end(), [&](const DeviceTask& task) {
        return kernel_of(task) != kernel_of(*begin);
      });
      launch_alike({begin, end}, goal);
      begin = end;
    }
    space_->results.download(result_bytes_, space_->stream);
    space_->stream.finish();
  }

  void launch_alike(std::span<DeviceTask> tasks, Goal goal) const {
    const Launch launch = launch_of(tasks, goal);
    const Scan& scan = tasks.front().scan;
    const bool folds = scan.engine == Engine::fold;
    reset_shortlists(launch);
    if (folds) {
      scan_folded(launch, tasks, space_->overflow);
    } else if (scan.engine == Engine::direct) {
      scan_directly(launch);
    } else if (scan.precision == Precision::float32) {
      scan_tiled(launch, reinterpret_cast<const float*>(space_->deconvolution32.data()));
    } else {
      scan_tiled(launch, reinterpret_cast<const double*>(space_->deconvolution64.data()));
    }
    if (goal == Goal::peaks) {
      settle_shortlists(launch);
      folds ? confirm_folded(launch, tasks, space_->overflow) : confirm_smooth(launch);
      rank_pools(launch);
    } else if (!folds) {
      resolve_doubts(launch);
    }
  }

  cuda::DeviceScope scope_;
  Workspace::Lease space_;
  const DeviceTrials& trials_;
  Crew& crew_;
  std::size_t result_bytes_ = 0;
};

class GpuBackend final : public Backend {
 public:
  GpuBackend(int device, const Trials& trials) : device_(device), scope_(device) {
    const auto space = Workspace::lease(device);
    const auto upload = [&](cuda::Buffer& buffer, std::span<const std::byte> bytes) {
      space->stream.copy(buffer.reserve(bytes.size()), bytes.data(), bytes.size());
    };
    trials_.host_list = trials.list().data();
    upload(trials_.list, std::as_bytes(trials.list()));
    upload(trials_.masks, std::as_bytes(trials.masks()));
    space->stream.finish();
  }

  [[nodiscard]] const Machine& machine() const override { return kMachine; }

  [[nodiscard]] std::unique_ptr<Worker> worker(Crew& crew) const override {
    return std::make_unique<GpuWorker>(device_, trials_, crew);
  }

 private:
  int device_;
  cuda::DeviceScope scope_;
  DeviceTrials trials_;
};

}  // namespace
}  // namespace gpu

std::unique_ptr<Backend> cuda_backend(int device, const Trials& trials) {
  return std::make_unique<gpu::GpuBackend>(device, trials);
}

}  // namespace epicycle::periods
