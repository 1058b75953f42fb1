// A thread's part of a fold: a few trials, each with a private column of cells. A warp's columns
// are interleaved, so its accesses never share a bank.
#pragma once

#include "runtime/cuda/warp_team.cuh"
#include "search/cuda/launch.cuh"
#include "search/fold/fold.hpp"

namespace epicycle::periods::gpu {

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

template <class T>
struct Batch {
  T item[Folding::kBatch];
};

template <class T>
__device__ __forceinline__ Batch<T> load_batch(const T* first) {
  uint4 words[sizeof(Batch<T>) / sizeof(uint4)];
#pragma unroll
  for (unsigned i = 0; i < sizeof words / sizeof(uint4); ++i)
    words[i] = __ldg(reinterpret_cast<const uint4*>(first) + i);
  return bit_cast<Batch<T>>(words);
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
  __device__ __forceinline__ void fold_trials(int first, const FoldRamp* ramps) const {
    const Task& task = *tasks_;
    const std::int64_t trial = task.first + first;
    double frequencies[Rows] = {};
    const bool on_ramps = Columns::kPacked && folds_on_ramps(task);
    const bool walks = Columns::kPacked && !on_ramps && PhaseWalk::suits(task);
#pragma unroll
    for (int row = 0; row < Rows; ++row) {
      if (!on_ramps) frequencies[row] = task.axis.frequency_or_last(trial + row);
    }
    fold([&](int begin, int end) {
      if (on_ramps) {
        add_points(begin, end, AlongRamps{ramps, static_cast<unsigned>(first + Rows / 2)});
      } else if (walks) {
        add_points(
            begin, end,
            AlongTangents{task.curve.time, frequencies[Rows / 2], task.axis.step, task.derivative});
      } else {
        add_points(begin, end, AtFrequencies{task.curve.time, frequencies, task.derivative});
      }
    });
  }

  __device__ __forceinline__ void fold_frequencies(const double (&frequencies)[Rows]) const {
    fold([&](int begin, int end) {
      add_points(begin, end, AtFrequencies{tasks_->curve.time, frequencies, tasks_->derivative});
    });
  }

  __device__ __forceinline__ Estimate<Real> estimate(int member, int row) const {
    return binned_estimate(tasks_[member], histogram(row));
  }

 private:
  __device__ __forceinline__ Cell* column(int row) const {
    return memory_ + row * layout_.cells * cuda::kWarp;
  }

  __device__ __forceinline__ Columns histogram(int row) const {
    return {column(row), layout_, tasks_->curve.folding};
  }

  // Three ways to find a point's phases.
  using Phases = std::uint32_t[Rows];

  static __device__ __forceinline__ void walk(std::uint32_t middle, std::uint32_t step,
                                              Phases& phases) {
#pragma unroll
    for (int row = 0; row < Rows; ++row) phases[row] = middle + (row - Rows / 2) * step;
  }

  struct AlongRamps {
    using Point = FoldRamp;

    const Point* points;
    unsigned middle;

    __device__ __forceinline__ void operator()(const FoldRamp& ramp, Phases& phases) const {
      walk(leading_bits<float>(ramp.start + middle * ramp.step),
           leading_bits<float>(ramp.step + (1U << 31)), phases);
    }
  };

  struct AlongTangents {
    using Point = double;

    const Point* points;
    double middle;
    double spacing;
    double derivative;

    __device__ __forceinline__ void operator()(double t, Phases& phases) const {
      walk(phase_word(t, middle, derivative), PhaseWalk::step_of(t, middle, spacing, derivative),
           phases);
    }
  };

  struct AtFrequencies {
    using Point = double;

    const Point* points;
    const double (&frequencies)[Rows];
    double derivative;

    __device__ __forceinline__ void operator()(double t, Phases& phases) const {
#pragma unroll
      for (int row = 0; row < Rows; ++row)
        phases[row] = phase_word(t, frequencies[row], derivative);
    }
  };

  template <class Add>
  __device__ __forceinline__ void fold(Add add) const {
    fold_curve<Rows>(tasks_, layout_, [this](int row) { return histogram(row); }, add);
  }

  template <int Tallies = 1, class PhasesOf>
  __device__ __forceinline__ void add_points(int begin, int end, PhasesOf phases_of) const {
    if constexpr (Tallies < kTallies) {
      if (layout_.tallies > Tallies) return add_points<Tallies + 1>(begin, end, phases_of);
    }
    const Curve& curve = tasks_->curve;
    const auto bins = static_cast<unsigned>(layout_.bins);
    const Cell* addends[Tallies];
    Cell* cells[Rows][Tallies];
#pragma unroll
    for (int tally = 0; tally < Tallies; ++tally) {
      addends[tally] =
          addends_of(curve.folding) + std::int64_t{layout_.source[tally]} * curve.folding.stride;
#pragma unroll
      for (int row = 0; row < Rows; ++row)
        cells[row][tally] = column(row) + tally * bins * cuda::kWarp;
    }
    using Point = typename PhasesOf::Point;
    struct Loaded {
      Batch<Point> points;
      Batch<Cell> addends[Tallies];
    };
    const auto load = [&](int first) {
      Loaded loaded{load_batch(phases_of.points + first)};
#pragma unroll
      for (int tally = 0; tally < Tallies; ++tally)
        loaded.addends[tally] = load_batch(addends[tally] + first);
      return loaded;
    };
    // Few warps fit an SM, so each must have its next points on the way while it adds these.
    Loaded next = load(begin);
#pragma unroll 1
    for (int first = begin; first < end; first += Folding::kBatch) {
      const Loaded now = next;
      next = load(first + Folding::kBatch);
#pragma unroll
      for (int i = 0; i < Folding::kBatch; ++i) {
        Phases phases;
        phases_of(now.points.item[i], phases);
#pragma unroll
        for (int row = 0; row < Rows; ++row) {
          const unsigned bin = __umulhi(phases[row], bins);
#pragma unroll
          for (int tally = 0; tally < Tallies; ++tally)
            add_to(cells[row][tally][bin * cuda::kWarp], now.addends[tally].item[i]);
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
};

}  // namespace epicycle::periods::gpu
