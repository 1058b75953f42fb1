#include "search/cuda/worker.cuh"

#include <algorithm>
#include <cstring>
#include <tuple>

#include "search/cuda/intake.cuh"
#include "search/cuda/launch.cuh"

namespace epicycle::periods::gpu {
namespace {

/// Tasks that agree in this go in one launch.
auto kernel_of(const DeviceTask& task) {
  const bool shares_tiles = task.scan.engine == Engine::nufft && task.scan.members != 1;
  return std::tuple(task.scan.engine, task.scan.precision, task.scan.log_cells, task.one_sinusoid(),
                    shares_tiles, scorers_of(task), task.layout);
}

std::size_t point_bytes(const Task& task) {
  switch (task.scan.engine) {
    case Engine::nufft:
      return task.scan.large_tiles ? 0 : tiled_point_bytes(task);
    case Engine::winding:
      return winding_point_bytes(task);
    case Engine::fold:
      return fold_point_bytes(task);
    default:
      return 0;
  }
}

/// Gives a task its memory. `spectrum` is null for a search.
void furnish(DeviceTask& task, const Spectrum* spectrum, Arena& scratch, Arena& results) {
  task.points = scratch.take<std::byte>(point_bytes(task));
  if (spectrum == nullptr) {
    task.board = scratch.take<Leaderboard>(1);
    task.candidates = scratch.take<Candidate>(task.screening.room);
    task.pool = scratch.take<Peak>(task.screening.room);
    task.moments = scratch.take<Moments<double>>(task.parts());
    task.outcome = results.take<Outcome>(1);
    task.ranked = results.take<Peak>(task.screening.peaks);
  } else {
    task.doubtful = scratch.take<bool>(task.parts());
    task.spectrum = spectrum->on_gpu
                        ? spectrum->at(task.index)
                        : results.take<std::byte>(task.count * spectrum->value_bytes());
  }
}

void scan(const Launch& launch) {
  switch (launch.front().scan.engine) {
    case Engine::nufft:
      if (launch.front().scan.large_tiles) return scan_large_tiles(launch);
      return launch.front().one_sinusoid() ? scan_tiled(launch) : scan_tiled_harmonics(launch);
    case Engine::winding:
      return scan_winding(launch);
    case Engine::fold:
      return scan_folded(launch);
    default:
      return scan_directly(launch);
  }
}

void queue(const Launch& launch) {
  const bool folds = launch.front().scan.engine == Engine::fold;
  if (launch.goal == Goal::peaks) {
    reset_shortlists(launch);
    scan(launch);
    settle_shortlists(launch);
    folds ? confirm_folded(launch) : confirm_smooth(launch);
    rank_pools(launch);
  } else {
    scan(launch);
    if (!folds) resolve_doubts(launch);
  }
}

class GpuWorker final : public Worker {
 public:
  GpuWorker(int device, const DeviceTrials& trials, const Machine& machine, Crew& crew)
      : scope_(device),
        space_(Workspace::lease(device)),
        trials_(trials),
        machine_(machine),
        crew_(crew) {}

  PreparedCurves prepare(const Curves& curves, std::int64_t begin, std::int64_t end,
                         const Recipe& recipe) override {
    return take_in(curves, begin, end, recipe, *space_, crew_);
  }

  void search(std::span<const Task> tasks, std::span<Outcome> outcomes,
              std::span<Peak> peaks) override {
    run(tasks, nullptr, [&](const DeviceTask& task) {
      const int wanted = task.screening.peaks;
      outcomes[task.place] = *space_->results.on_host(task.outcome);
      std::copy_n(space_->results.on_host(task.ranked), wanted, &peaks[task.place * wanted]);
    });
  }

  void periodogram(std::span<const Task> tasks, const Spectrum& spectrum) override {
    run(tasks, &spectrum, [&](const DeviceTask& task) {
      if (spectrum.on_gpu) return;
      std::memcpy(spectrum.at(task.index), space_->results.on_host(task.spectrum),
                  task.count * spectrum.value_bytes());
    });
  }

  void blank(const Spectrum& spectrum, std::int64_t first, std::int64_t count) override {
    const std::size_t bytes = count * spectrum.value_bytes();
    if (spectrum.on_gpu) {
      cuda::check(cudaMemsetAsync(spectrum.at(first), Spectrum::kNaNByte, bytes, space_->stream),
                  "writing a periodogram");
      space_->stream.finish();
    } else {
      std::memset(spectrum.at(first), Spectrum::kNaNByte, bytes);
    }
  }

  void describe(std::span<const FitRequest> requests, std::span<Fit> fits) override {
    if (requests.empty()) return;
    DeviceFitRequest* staged = nullptr;
    DeviceTask* tasks = nullptr;
    carve(space_->tasks, [&](Arena& block) {
      staged = block.take<DeviceFitRequest>(requests.size());
      tasks = block.take<DeviceTask>(requests.size());
    });
    int distinct = 0;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (i == 0 || requests[i].task != requests[i - 1].task)
        tasks[distinct++] = on_device(*requests[i].task, i);
      staged[i] = {distinct - 1, requests[i].frequency, requests[i].derivative};
    }
    Fit* found = space_->results.reserve<Fit>(fits.size());
    space_->tasks.upload(reinterpret_cast<std::byte*>(tasks + distinct) - space_->tasks.host.data(),
                         space_->stream);
    describe_fits(launch_of({tasks, tasks + distinct}, nullptr), space_->tasks.on_device(staged),
                  static_cast<int>(requests.size()), space_->results.on_device(found));
    space_->results.download(fits.size_bytes(), space_->stream);
    space_->stream.finish();
    std::copy_n(found, fits.size(), fits.begin());
  }

 private:
  struct Group {
    std::span<DeviceTask> tasks;
    double seconds;
  };

  /// Runs the tasks in groups, and calls deliver(task) when a task's results are on the host.
  template <class Deliver>
  void run(std::span<const Task> tasks, const Spectrum* spectrum, Deliver deliver) {
    for (std::span rest = stage(tasks); !rest.empty();) {
      const Group group = first_group(rest, spectrum);
      rest = rest.subspan(group.tasks.size());
      queue_group(group.tasks, spectrum);
      // Spinning would take a core from the threads that read files or fit models meanwhile.
      constexpr double kWorthSleeping = 2e-3;
      if (group.seconds > kWorthSleeping) cuda::sleep_until_done(space_->stream);
      space_->stream.finish();
      double work = 0;
      for (const DeviceTask& task : group.tasks) {
        deliver(task);
        work += task.work;
      }
      crew_.advance(work);
    }
  }

  [[nodiscard]] DeviceTask on_device(const Task& task, std::size_t place) const {
    DeviceTask moved{task, place};
    moved.axis.list = trials_.list + (task.axis.list - trials_.host_list);
    moved.axis.masks = trials_.masks;
    return moved;
  }

  /// The tasks in pinned memory, in order of kernel.
  [[nodiscard]] std::span<DeviceTask> stage(std::span<const Task> tasks) const {
    const std::span staged(space_->tasks.reserve<DeviceTask>(tasks.size()), tasks.size());
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      staged[i] = on_device(tasks[i], i);
      if (!tasks[i].statistic.folds()) continue;
      const Scan& scan = tasks[i].scan;
      staged[i].layout = scan.members > 0 ? FoldLayout::of(&tasks[i], scan.members, scan.precision)
                                          : staged[i - 1].layout;
      staged[i].exact_layout = FoldLayout::of(&tasks[i], 1, Precision::float64);
    }
    const auto by_kernel = [](const DeviceTask& a, const DeviceTask& b) {
      return kernel_of(a) < kernel_of(b);
    };
    if (!std::is_sorted(staged.begin(), staged.end(), by_kernel))
      std::stable_sort(staged.begin(), staged.end(), by_kernel);
    return staged;
  }

  /// As many tasks as fit the memory budget and end soon enough to notice an interrupt.
  [[nodiscard]] Group first_group(std::span<DeviceTask> tasks, const Spectrum* spectrum) const {
    Arena bytes;
    std::size_t count = 0;
    double seconds = 0;
    for (; count < tasks.size(); ++count) {
      const bool full = seconds >= machine_.task_seconds || bytes.used() >= space_->budget;
      if (full && count > 0 && tasks[count].scan.members > 0) break;
      furnish(tasks[count], spectrum, bytes, bytes);
      seconds += tasks[count].scan.seconds;
    }
    return {tasks.first(count), seconds};
  }

  void queue_group(std::span<DeviceTask> group, const Spectrum* spectrum) const {
    Arena scratch;
    Arena results;
    for (DeviceTask& task : group) furnish(task, spectrum, scratch, results);
    space_->results.reserve<std::byte>(results.used());
    scratch = Arena(space_->scratch.reserve(scratch.used()));
    results = Arena(space_->results.device.data());
    for (DeviceTask& task : group) furnish(task, spectrum, scratch, results);

    space_->stream.copy(space_->tasks.on_device(group.data()), group.data(), group.size_bytes());
    for (auto begin = group.begin(); begin != group.end();) {
      const auto end = std::find_if(begin, group.end(), [&](const DeviceTask& task) {
        return kernel_of(task) != kernel_of(*begin);
      });
      queue(launch_of({begin, end}, spectrum));
      begin = end;
    }
    space_->results.download(results.used(), space_->stream);
  }

  [[nodiscard]] Launch launch_of(std::span<DeviceTask> tasks, const Spectrum* spectrum) const {
    Goal goal = Goal::peaks;
    if (spectrum != nullptr)
      goal = spectrum->precision == Precision::float32 ? Goal::spectrum32 : Goal::spectrum64;
    return {tasks,
            space_->tasks.on_device(tasks.data()),
            goal,
            space_->stream,
            space_->overflow,
            reinterpret_cast<const float*>(space_->deconvolution32.data()),
            reinterpret_cast<const double*>(space_->deconvolution64.data())};
  }

  cuda::DeviceScope scope_;
  Workspace::Lease space_;
  DeviceTrials trials_;
  const Machine& machine_;
  Crew& crew_;
};

}  // namespace

std::unique_ptr<Worker> make_worker(int device, const DeviceTrials& trials, const Machine& machine,
                                    Crew& crew) {
  return std::make_unique<GpuWorker>(device, trials, machine, crew);
}

}  // namespace epicycle::periods::gpu
