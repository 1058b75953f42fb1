// A thread's part of a fold: a few trials, each with a private column of cells. A warp's columns
// are interleaved, so its accesses never share a bank.
#pragma once

#include "runtime/cuda/warp_team.cuh"
#include "search/cuda/launch.cuh"
#include "search/fold/fold.hpp"

namespace epicycle::periods::gpu {

/// A point's steady phase along a regular grid, from the task's first trial.
struct alignas(16) FoldRamp {
  std::uint32_t start;  ///< With 2^32 to a turn.
  std::uint32_t step;
  Turns exact_step;

  __device__ static FoldRamp of(const PhaseRamp& ramp) {
    constexpr Turns kHalfUnit = 1U << 31;
    return {leading_bits<float>(ramp.start + kHalfUnit), leading_bits<float>(ramp.step + kHalfUnit),
            ramp.step};
  }

  __device__ std::uint32_t at(unsigned trial) const {
    return start + __umulhi(static_cast<unsigned>(exact_step), trial) +
           leading_bits<float>(exact_step) * trial;
  }
};

/// Whether phases come from FoldRamps. They need no float64, which most GPUs are slow at.
EPICYCLE_INLINE bool folds_on_ramps(const Task& task) {
  return task.scan.precision == Precision::float32 && task.axis.list == nullptr &&
         task.derivative == 0;
}

/// A block's warps, as a team. Few columns fit an SM, and several warps to each set keep it busy.
struct Warps {
  static __device__ int rank() { return threadIdx.x / cuda::kWarp; }
  static __device__ int size() { return blockDim.x / cuda::kWarp; }
  static __device__ void sync() { __syncthreads(); }
};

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
template <class Cell, int Rows, bool Shared>
class Folder {
 public:
  using Columns = Histogram<Cell, Rows * cuda::kWarp>;
  using Real = typename Columns::Real;

  /// `memory` has Rows columns for each lane. With one row, the block must be one warp.
  __device__ Folder(const Task* tasks, const FoldLayout& layout, Cell* memory)
      : tasks_(tasks), layout_(layout), memory_(memory + threadIdx.x % cuda::kWarp) {}

  /// At this thread's Rows trials, from `first` into the task.
  __device__ __forceinline__ void fold_trials(int first, const FoldRamp* ramps) const {
    const Task& task = *tasks_;
    const std::int64_t trial = task.first + first;
    if constexpr (Columns::kPacked) {
      if (folds_on_ramps(task))
        return fold(AlongRamps{ramps, static_cast<unsigned>(first + Rows / 2)});
      if (PhaseWalk::suits(task)) {
        return fold(AlongTangents{task.curve.time, task.axis.frequency(trial + Rows / 2),
                                  task.axis.step, task.derivative});
      }
    }
    double frequencies[Rows];
#pragma unroll
    for (int row = 0; row < Rows; ++row)
      frequencies[row] = task.axis.frequency_or_last(trial + row);
    fold_frequencies(frequencies);
  }

  __device__ __forceinline__ void fold_frequencies(const double (&frequencies)[Rows]) const {
    fold(AtFrequencies{tasks_->curve.time, frequencies, tasks_->derivative});
  }

  __device__ __forceinline__ Estimate<Real> estimate(int member, int row) const {
    return binned_estimate(tasks_[member], histogram(row));
  }

 private:
  __device__ __forceinline__ Cell* column(int row) const { return memory_ + row * cuda::kWarp; }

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
      walk(ramp.at(middle), ramp.step, phases);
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

  template <int Tallies = 1, class PhasesOf>
  __device__ __forceinline__ void fold(PhasesOf phases_of) const {
    if constexpr (Tallies < kTallies) {
      if (layout_.tallies > Tallies) return fold<Tallies + 1>(phases_of);
    }
    const Curve& curve = tasks_->curve;
    const auto bins = static_cast<unsigned>(layout_.bins);
    const Cell* addends[Tallies];
    Place first_bin[Tallies];
#pragma unroll
    for (int tally = 0; tally < Tallies; ++tally) {
      first_bin[tally] = place_of(memory_ + tally * bins * kBinStride);
      addends[tally] =
          addends_of(curve.folding) + std::int64_t{layout_.source[tally]} * curve.folding.stride;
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
    const auto add = [&](const Loaded& loaded) {
#pragma unroll
      for (int i = 0; i < Folding::kBatch; ++i) {
        Phases phases;
        phases_of(loaded.points.item[i], phases);
#pragma unroll
        for (int row = 0; row < Rows; ++row) {
          const unsigned bin = __umulhi(phases[row], bins);
#pragma unroll
          for (int tally = 0; tally < Tallies; ++tally)
            add_to(first_bin[tally], bin, row, loaded.addends[tally].item[i]);
        }
      }
    };
    // The warps take batches in turn, and each has its next on the way while it adds one.
    const int stride = Warps::size() * Folding::kBatch;
    const int last = curve.folding.stride - Folding::kBatch;
    const auto add_points = [&](int begin, int end) {
      int first = begin + Warps::rank() * Folding::kBatch;
      Loaded even = load(min(first, last));
#pragma unroll 1
      for (; first < end; first += 2 * stride) {
        const Loaded odd = load(min(first + stride, last));
        add(even);
        if (first + stride >= end) break;
        even = load(min(first + 2 * stride, last));
        add(odd);
      }
    };
    fold_curve<Rows>(
        Warps{}, tasks_, layout_, [this](int row) { return histogram(row); }, add_points);
  }

  static __device__ const Cell* addends_of(const Folding& folding) {
    if constexpr (Columns::kPacked) {
      return folding.words;
    } else {
      return folding.addends;
    }
  }

  // The address of a packed word in shared memory is worked out by hand, in one instruction. Left
  // to itself the compiler takes two, and they are what limits the loop.
  static constexpr bool kByHand = Shared && Columns::kPacked;
  static constexpr unsigned kBinStride = Rows * cuda::kWarp;
  using Place = std::conditional_t<kByHand, unsigned, Cell*>;

  static __device__ __forceinline__ Place place_of(Cell* cell) {
    if constexpr (kByHand) {
      auto address = static_cast<unsigned>(__cvta_generic_to_shared(cell));
      asm volatile("" : "+r"(address));
      return address;
    } else {
      return cell;
    }
  }

  static __device__ __forceinline__ void add_to(Place first_bin, unsigned bin, int row,
                                                Cell addend) {
    if constexpr (kByHand) {
      constexpr unsigned kBytes = sizeof(Cell);
      const unsigned address =
          first_bin + bin * (kBinStride * kBytes) + row * (cuda::kWarp * kBytes);
      asm volatile("red.shared.add.u32 [%0], %1;" ::"r"(address), "r"(addend) : "memory");
    } else {
      first_bin[bin * kBinStride + row * cuda::kWarp] += addend;
    }
  }

  const Task* tasks_;
  const FoldLayout& layout_;
  Cell* memory_;
};

}  // namespace epicycle::periods::gpu
