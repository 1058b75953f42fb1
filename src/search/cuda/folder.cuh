// A thread's part of a fold: a few trials, each with a private column of cells. A warp's columns
// are interleaved, so its accesses never share a bank.
#pragma once

#include "runtime/cuda/warp_team.cuh"
#include "search/cuda/launch.cuh"
#include "search/fold/fold.hpp"

namespace epicycle::periods::gpu {

using Walk = PhaseWalk<std::uint32_t>;

/// A point's steady phase along a regular grid, from the task's first trial.
struct alignas(16) FoldRamp {
  Turns start;
  Turns step;
};

/// Whether phases come from FoldRamps. They need no float64, which most GPUs are slow at.
EPICYCLE_INLINE bool folds_on_ramps(const Task& task) {
  return task.scan.precision == Precision::float32 && task.axis.list == nullptr &&
         task.derivative == 0;
}

/// Cell is a packed 32-bit word or a double.
template <class Cell, int Rows>
class Folder {
 public:
  using Columns = Histogram<Cell, cuda::kWarp>;
  using Real = typename Columns::Real;

  /// `memory` has Rows columns for each thread of the warp.
  __device__ Folder(const Task* tasks, const FoldLayout& layout, Cell* memory)
      : tasks_(tasks), layout_(layout), memory_(memory + threadIdx.x) {}

  /// At this thread's Rows trials, from `first` into the task.
  __device__ __forceinline__ void fold_trials(int first, const FoldRamp* ramps) {
    const Task& task = *tasks_;
    const std::int64_t trial = task.first + first;
    if constexpr (Columns::kPacked) {
      const double* time = task.curve.time;
      if (folds_on_ramps(task)) {
        const unsigned middle = first + Rows / 2;
        return fold_walks([=](int i) {
          const uint4 words = __ldg(reinterpret_cast<const uint4*>(ramps + i));
          const auto ramp = bit_cast<FoldRamp>(words);
          const std::uint32_t step = leading_bits<float>(ramp.step + (1U << 31));
          return Walk{leading_bits<float>(ramp.start + middle * ramp.step) - Rows / 2 * step, step};
        });
      }
      if (Walk::suits(task)) {
        const double middle = task.axis.frequency(trial + Rows / 2);
        return fold_walks([=, spacing = task.axis.step, derivative = task.derivative](int i) {
          return Walk::around(__ldg(time + i), middle, spacing, derivative, Rows / 2);
        });
      }
    }
    double frequencies[Rows];
    for (int row = 0; row < Rows; ++row)
      frequencies[row] = task.axis.frequency_or_last(trial + row);
    fold_frequencies(frequencies);
  }

  __device__ __forceinline__ void fold_frequencies(const double (&frequencies)[Rows]) {
    fold([&, time = tasks_->curve.time, derivative = tasks_->derivative](
             int i, std::uint32_t (&phases)[Rows]) {
      const double t = __ldg(time + i);
#pragma unroll
      for (int row = 0; row < Rows; ++row)
        phases[row] = to_phase_word(phase_of(t, frequencies[row], derivative));
    });
  }

  __device__ __forceinline__ Estimate<Real> estimate(int member, int row) const {
    return binned_estimate(tasks_[member], histogram(row), cell_sums_[row]);
  }

 private:
  __device__ __forceinline__ Cell* column(int row) const {
    return memory_ + row * layout_.cells * cuda::kWarp;
  }

  __device__ __forceinline__ Columns histogram(int row) const {
    return {column(row), layout_, tasks_->curve.folding};
  }

  template <class WalkOf>
  __device__ __forceinline__ void fold_walks(WalkOf walk_of) {
    fold([=](int i, std::uint32_t (&phases)[Rows]) {
      const Walk walk = walk_of(i);
#pragma unroll
      for (int row = 0; row < Rows; ++row) phases[row] = walk.phase + row * walk.step;
    });
  }

  template <class Phases>
  __device__ __forceinline__ void fold(Phases phases) {
    const auto add = [&](int begin, int end) {
      switch (layout_.tallies) {
        case 1:
          return add_points<1>(begin, end, phases);
        case 2:
          return add_points<2>(begin, end, phases);
        case 3:
          return add_points<3>(begin, end, phases);
        default:
          return add_points<kTallies>(begin, end, phases);
      }
    };
    fold_curve(tasks_, layout_, [this](int row) { return histogram(row); }, add, cell_sums_);
  }

  template <int Tallies, class Phases>
  __device__ __forceinline__ void add_points(int begin, int end, Phases phases_of) const {
    const Curve& curve = tasks_->curve;
    const auto bins = static_cast<unsigned>(layout_.bins);
    const Cell* addends[Tallies];
    Cell* cells[Rows][Tallies];
#pragma unroll
    for (int tally = 0; tally < Tallies; ++tally) {
      addends[tally] = addends_of(curve.folding) + std::int64_t{layout_.source[tally]} * curve.size;
#pragma unroll
      for (int row = 0; row < Rows; ++row)
        cells[row][tally] = column(row) + tally * bins * cuda::kWarp;
    }
#pragma unroll 4
    for (int i = begin; i < end; ++i) {
      std::uint32_t phases[Rows];
      phases_of(i, phases);
#pragma unroll
      for (int tally = 0; tally < Tallies; ++tally) {
        const Cell addend = __ldg(addends[tally] + i);
#pragma unroll
        for (int row = 0; row < Rows; ++row) {
          add_to(cells[row][tally][__umulhi(phases[row], bins) * cuda::kWarp], addend);
        }
      }
    }
  }

  static __device__ const Cell* addends_of(const Folding& folding) {
    if constexpr (Columns::kPacked) {
      return folding.words;
    } else {
      return folding.addends;
    }
  }

  // Nothing contends for the cell. An atomic is simply the one instruction that adds in place.
  static __device__ void add_to(std::uint32_t& cell, std::uint32_t word) { atomicAdd(&cell, word); }
  static __device__ void add_to(double& cell, double addend) { cell += addend; }

  const Task* tasks_;
  const FoldLayout& layout_;
  Cell* memory_;
  Real cell_sums_[Rows];
};

}  // namespace epicycle::periods::gpu
