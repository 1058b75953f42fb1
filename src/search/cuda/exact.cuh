// Float64 scores at single frequencies, with the points shared among a team of threads.
#pragma once

#include "search/cuda/shared_task.cuh"
#include "search/harmonics/exact.hpp"
#include "search/statistics/statistic.hpp"

namespace epicycle::periods::gpu {

/// See statistics/points.hpp.
struct TeamPoints {
  using Value = double;

  WarpTeam team;

  struct Point {
    int index;
    bool inside;

    __device__ double of(const double* array) const { return __ldg(array + index); }
    __device__ double weight(const Curve& curve) const { return inside ? of(curve.weight) : 0; }
  };

  template <class Visit>
  __device__ __forceinline__ void each(int begin, int end, Visit visit) const {
    for (; begin < end; begin += team.size())
      visit(Point{min(begin + team.rank(), end - 1), begin + team.rank() < end});
  }

  __device__ double total(double value) const { return team_sum(team, value); }

  template <class Step>
  __device__ __forceinline__ void alone(Step step) const {
    team.sync();
    if (team.rank() == 0) step();
    team.sync();
  }
};

/// Kernels that evaluate exactly take one of these two, and have this many threads.
inline constexpr int kExactThreads = 128;

class SinusoidScorer {
 public:
  static std::size_t bytes_for(const Task& /*task*/) { return 0; }

  __device__ SinusoidScorer(const Task& task, const Housing& /*housing*/)
      : task_(task), team_(team_size(task.curve)) {}

  __device__ const WarpTeam& team() const { return team_; }
  __device__ Exact operator()(double frequency) const { return score(team_, task_, frequency); }

 private:
  /// Enough threads to keep a long curve quick, and few enough that adding up their sums is not
  /// most of the work for a short one.
  static __device__ int team_size(const Curve& curve) {
    constexpr int kPointsEach = 24;
    int size = 1;
    while (size < kWarp && size * kPointsEach < curve.size) size *= 2;
    return size;
  }

  static __device__ __noinline__ Exact score(WarpTeam team, const Task& task, double frequency) {
    const TeamPoints points{team};
    return ExactLombScargle<TeamPoints>(points, task, frequency).power();
  }

  const Task& task_;
  WarpTeam team_;
};

class HarmonicScorer {
 public:
  static std::size_t bytes_for(const Task& task) {
    return kExactThreads / kWarp * exact_harmonics_bytes(task);
  }

  __device__ HarmonicScorer(const Task& task, const Housing& housing)
      : task_(task),
        memory_(housing.memory() + threadIdx.x / kWarp * exact_harmonics_bytes(task)) {}

  __device__ WarpTeam team() const { return WarpTeam(); }

  __device__ __noinline__ Exact operator()(double frequency) const {
    const TeamPoints points{team()};
    return ExactHarmonics<TeamPoints>(points, task_, frequency, memory_).score();
  }

 private:
  const Task& task_;
  std::byte* memory_;
};

/// Calls run(std::type_identity<Scorer>, housing) with the scorer for a launch's tasks.
template <class Run>
void with_scorer(const Launch& launch, const Items& items, Run run) {
  const auto with = [&]<class Scorer>(std::type_identity<Scorer> scorer) {
    run(scorer, Housing(launch.most(Scorer::bytes_for), items.size(), launch.overflow));
  };
  launch.front().one_sinusoid() ? with(std::type_identity<SinusoidScorer>{})
                                : with(std::type_identity<HarmonicScorer>{});
}

}  // namespace epicycle::periods::gpu
