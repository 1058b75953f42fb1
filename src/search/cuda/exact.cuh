// Float64 scores at single frequencies, with the points shared among a team of threads.
#pragma once

#include "runtime/cuda/block_team.cuh"
#include "runtime/cuda/cluster.cuh"
#include "search/cuda/shared_task.cuh"
#include "search/harmonics/exact.hpp"
#include "search/statistics/statistic.hpp"

namespace epicycle::periods::gpu {

using cuda::BlockTeam;

/// See statistics/points.hpp. A cluster's blocks share the points too. In all else they repeat each
/// other, and so write the same results.
template <class Team>
struct TeamPoints {
  using Value = double;
  static constexpr bool kClustered = std::is_same_v<Team, BlockTeam>;

  Team team;

  struct Point {
    int index;
    bool inside;

    __device__ double of(const double* array) const { return __ldg(array + index); }
    __device__ double weight(const Curve& curve) const { return inside ? of(curve.weight) : 0; }
  };

  template <class Visit>
  __device__ __forceinline__ void each(int begin, int end, Visit visit) const {
    const int rank = team.rank() + (kClustered ? blockIdx.y * team.size() : 0);
    for (; begin < end; begin += team.size() * (kClustered ? gridDim.y : 1))
      visit(Point{min(begin + rank, end - 1), begin + rank < end});
  }

  __device__ double total(double value) const {
    value = team_sum(team, value);
    return kClustered ? cuda::cluster_sum(value) : value;
  }

  template <class Step>
  __device__ __forceinline__ void alone(Step step) const {
    team.sync();
    if (team.rank() == 0) step();
    team.sync();
  }
};

/// An SM holds this many threads of a kernel that evaluates exactly.
inline constexpr int kExactThreadsPerSm = 512;

/// Such a kernel's block, and the teams of full size in it.
template <class Team>
inline constexpr int kExactThreads = std::is_same_v<Team, BlockTeam> ? kExactThreadsPerSm : 128;
template <class Team>
inline constexpr int kExactTeams =
    std::is_same_v<Team, BlockTeam> ? 1 : kExactThreads<Team> / kWarp;

template <class Team>
class SinusoidScorer {
 public:
  static std::size_t bytes_for(const Task& /*task*/) { return 0; }

  __device__ SinusoidScorer(const Task& task, const Housing& /*housing*/)
      : task_(task), team_(team_for(task.curve)) {}

  __device__ const Team& team() const { return team_; }
  __device__ Exact operator()(double frequency) const { return score(team_, task_, frequency); }

 private:
  /// Enough threads to keep a long curve quick, and few enough that adding up their sums is not
  /// most of the work for a short one.
  static __device__ Team team_for(const Curve& curve) {
    if constexpr (std::is_same_v<Team, BlockTeam>) {
      return {};
    } else {
      constexpr int kPointsEach = 24;
      int size = 1;
      while (size < kWarp && size * kPointsEach < curve.size) size *= 2;
      return Team(size);
    }
  }

  static __device__ __noinline__ Exact score(Team team, const Task& task, double frequency) {
    const TeamPoints<Team> points{team};
    return ExactLombScargle(points, task, frequency).power();
  }

  const Task& task_;
  Team team_;
};

template <class Team>
class HarmonicScorer {
 public:
  static std::size_t bytes_for(const Task& task) {
    return kExactTeams<Team> * exact_harmonics_bytes(task);
  }

  __device__ HarmonicScorer(const Task& task, const Housing& housing)
      : task_(task),
        memory_(housing.memory() + threadIdx.x / team().size() * exact_harmonics_bytes(task)) {}

  __device__ Team team() const { return Team(); }

  __device__ __noinline__ Exact operator()(double frequency) const {
    const TeamPoints<Team> points{team()};
    return ExactHarmonics(points, task_, frequency, memory_).score();
  }

 private:
  const Task& task_;
  std::byte* memory_;
};

/// Calls run.operator()<Team>() with the team in each block.
template <class Run>
void with_team(Scorers scorers, Run run) {
  scorers == Scorers::warp ? run.template operator()<WarpTeam>()
                           : run.template operator()<BlockTeam>();
}

/// Calls run.operator()<Team, Scorer>() with those for a launch's tasks.
template <class Run>
void with_scorer(const Launch& launch, Run run) {
  with_team(scorers_of(launch.front()), [&]<class Team> {
    launch.front().one_sinusoid() ? run.template operator()<Team, SinusoidScorer<Team>>()
                                  : run.template operator()<Team, HarmonicScorer<Team>>();
  });
}

/// A kernel that evaluates exactly, with a block or a cluster for each item.
struct ExactLaunch {
  const Launch& launch;
  Scorers scorers;
  int items;
  int threads;
  std::size_t bytes;  ///< For each block.

  /// The kernel's last parameter is its Housing.
  template <class Kernel, class... Arguments>
  void operator()(Kernel* kernel, const Arguments&... arguments) const {
    constexpr std::size_t kShared = Housing::kMostSharedBytes;
    const int together =
        scorers == Scorers::cluster ? cuda::largest_cluster(kernel, threads, kShared) : 1;
    const Housing housing(bytes, items, launch.overflow, kShared, together);
    cuda::launch_clusters(kernel, dim3(housing.blocks, together), threads, housing.shared_bytes(),
                          launch.stream, arguments..., housing);
  }
};

template <class Team, class Scorer>
ExactLaunch scoring(const Launch& launch, const Items& items) {
  return {launch, scorers_of(launch.front()), items.size(), kExactThreads<Team>,
          launch.most(Scorer::bytes_for)};
}

}  // namespace epicycle::periods::gpu
