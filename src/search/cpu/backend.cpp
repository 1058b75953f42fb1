#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "nufft/tile.hpp"
#include "runtime/cpu/scratch.hpp"
#include "runtime/host.hpp"
#include "search/cpu/kernels.hpp"
#include "search/peaks/rank.hpp"

namespace epicycle::periods {
namespace {

/// Costs per vector, measured on a Zen 3 core with AVX2 (benchmarks/engines.py).
Machine machine_with(int vector_bytes) {
  constexpr int kSmallest = nufft::LaneTile<float>::kSmallestLog;
  constexpr int kLargest = nufft::LaneTile<float>::kLargestLog;
  const int doubles = vector_bytes / static_cast<int>(sizeof(double));
  return {.fold = {64 * doubles, 0.4e-9},
          .winding = {},
          .per_step = 0.5e-9 / doubles,
          .nufft = {{2 * doubles, kSmallest, 10, kLargest, 0.65e-9, 8e-9},
                    {doubles, kSmallest, 10, kLargest, 0.7e-9, 14e-9}},
          .direct_trials_at_once = doubles,
          .direct_per_point = 12e-9 / doubles,
          .per_curve = 20e-6,
          .per_curve_point = 0.3e-6,
          .part_seconds = 0.5e-3,
          .task_seconds = kInfinity,
          .chunk_seconds = 0.5e-3,
          .room = 1 << 16,
          .most_threads = 1024};
}

class CpuWorker final : public Worker {
 public:
  CpuWorker(const CpuKernels& kernels, const Machine& machine, Crew& crew)
      : kernels_(kernels), machine_(machine), crew_(crew) {}

  PreparedCurves prepare(const Curves& curves, std::int64_t begin, std::int64_t end,
                         const Recipe& recipe) override {
    Arena arena(arena_.emplace(prepared_bytes(curves, begin, end, recipe)).data());
    return prepare_on_host(curves, begin, end, recipe, arena, crew_);
  }

  void search(std::span<const Task> tasks, std::span<Outcome> outcomes,
              std::span<Peak> peaks) override {
    for_each_scan(tasks, [&](std::span<const Task> members) {
      const std::ptrdiff_t i = members.data() - tasks.data();
      search_together(members, &outcomes[i], &peaks[i * tasks[i].screening.peaks]);
    });
  }

  void periodogram(std::span<const Task> tasks, const Spectrum& spectrum) override {
    for_each_scan(tasks, [&](std::span<const Task> members) {
      for_each_part(members,
                    [&](int part) { kernels_.store(members.data(), part, spectrum, crew_); });
    });
  }

  void blank(const Spectrum& spectrum, std::int64_t first, std::int64_t count) override {
    std::memset(spectrum.at(first), Spectrum::kNaNByte, count * spectrum.value_bytes());
  }

  void describe(std::span<const FitRequest> requests, std::span<Fit> fits) override {
    constexpr int kWorthAThread = 1 << 16;  // Points.
    const auto fit = [&](std::int64_t i) { fits[i] = kernels_.describe(requests[i]); };
    if (!requests.empty() && requests[0].task->curve.size > kWorthAThread)
      return crew_.for_each(std::ssize(requests), fit);
    for (std::int64_t i = 0; i < std::ssize(requests); ++i) fit(i);
  }

 private:
  /// Calls body() with each run of tasks that share a scan. If all are too small to be worth waking
  /// a thread for, they stay on this one.
  template <class Body>
  void for_each_scan(std::span<const Task> tasks, Body body) {
    const auto run = [&](std::int64_t i) {
      if (tasks[i].scan.members > 0) body(tasks.subspan(i, tasks[i].scan.members));
    };
    double seconds = 0;
    for (const Task& task : tasks) seconds += task.scan.seconds;
    if (seconds > 2 * machine_.chunk_seconds) return crew_.for_each(std::ssize(tasks), run);
    for (std::int64_t i = 0; i < std::ssize(tasks); ++i) run(i);
  }

  template <class Body>
  void for_each_part(std::span<const Task> members, Body body) {
    const int parts = members.front().parts();
    double work = 0;
    for (const Task& task : members) work += task.work;
    crew_.for_each(parts, [&](std::int64_t part) {
      body(static_cast<int>(part));
      crew_.advance(work / parts);
    });
  }

  /// For tasks that share one scan.
  void search_together(std::span<const Task> tasks, Outcome* outcomes, Peak* ranked) {
    const Task& lead = tasks.front();
    const std::ptrdiff_t members = std::ssize(tasks);
    const std::ptrdiff_t room = lead.screening.room;
    const Scratch<Leaderboard> boards(members);
    const Scratch<Candidate> candidates(members * room);
    const Scratch<Moments<double>> moments(members * lead.parts());
    std::vector<Shortlist> shortlists;
    for (int i = 0; i < members; ++i) {
      shortlists.emplace_back(tasks[i], boards[i], &candidates[i * room]).reset(SoloTeam{});
    }
    for_each_part(tasks, [&](int part) {
      Moments<double> sums[kMostMembers] = {};
      kernels_.screen(&lead, part, shortlists.data(), sums, crew_);
      for (int i = 0; i < members; ++i) moments[i * lead.parts() + part] = sums[i];
    });
    for (int i = 0; i < members; ++i) {
      outcomes[i] = shortlists[i].settle(SoloTeam{}, &moments[i * lead.parts()]);
      if (!outcomes[i].usable(tasks[i].screening)) continue;
      confirm_and_rank(tasks[i], outcomes[i], &candidates[i * room],
                       &ranked[i * lead.screening.peaks]);
    }
  }

  void confirm_and_rank(const Task& task, const Outcome& outcome, Candidate* candidates,
                        Peak* ranked) {
    std::partition(candidates, candidates + outcome.listed, [&](const Candidate& candidate) {
      return candidate.upper >= outcome.bars.floor;
    });
    const auto kept = static_cast<int>(outcome.kept);
    const Scratch<Peak> pool(kept);
    constexpr int kPointsPerGroup = 1 << 16;
    const int group = std::max(1, kPointsPerGroup / std::max(task.curve.size, 32));
    crew_.for_each(ceil_div(kept, group), [&](std::int64_t g) {
      for (std::int64_t i = g * group; i < std::min<std::int64_t>(kept, (g + 1) * group); ++i) {
        pool[i] = kernels_.confirm(task, outcome.bars, candidates[i]);
        crew_.checkpoint();
      }
    });
    rank_peaks(SoloTeam{}, pool.data(), kept, task.separation(), ranked, task.screening.peaks);
  }

  const CpuKernels& kernels_;
  const Machine& machine_;
  Crew& crew_;
  std::optional<Scratch<std::byte>> arena_;
};

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] const Machine& machine() const override { return machine_; }

  [[nodiscard]] std::unique_ptr<Worker> worker(Crew& crew) const override {
    return std::make_unique<CpuWorker>(kernels_, machine_, crew);
  }

 private:
  CpuKernels kernels_ = EPICYCLE_FOR_HOST_ISA(exported_search_kernels());
  Machine machine_ = machine_with(kernels_.vector_bytes);
};

}  // namespace

std::unique_ptr<Backend> cpu_backend() { return std::make_unique<CpuBackend>(); }

}  // namespace epicycle::periods
