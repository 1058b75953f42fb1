// One tile's transform by a block. The tile never leaves its registers and shared memory.
#pragma once

#include <tuple>

#include "epicycle/block_fft.cuh"
#include "nufft/cuda/block_spread.cuh"
#include "search/cuda/tile_points.cuh"

namespace epicycle::periods::gpu {

/// One sum over points: of w·e^ihφ, or of w·y·e^ihφ.
template <class T>
struct Sum {
  const TilePoint<T>* points;
  int count;
  int harmonic;
  bool of_values;
};

template <class T>
class Tile {
 public:
  static constexpr int kLogCells = kTileLogCells<T>;
  static constexpr int kCells = 1 << kLogCells;
  static constexpr int kTrials = nufft::modes_of_tile(kCells);
  static constexpr int kCellsEach = kCells / kScanThreads;
  static constexpr int kTrialsEach = kTrials / kScanThreads;
  using Kernel = nufft::TileKernel<T>;
  using Grid = nufft::BlockGrid<T, kLogCells, Kernel::kTaps>;
  using FFT = BlockFFT<T, kCells, kCellsEach>;

  union Storage {
    Grid grid;
    typename FFT::TempStorage fft;
    Estimate<T> estimates[kTrials];
  };

  struct Design {
    Kernel kernel;
    T error;                 ///< Per unit of `deconvolution`.
    const T* deconvolution;  ///< Undoes the grid's gain too.
  };

  /// Also queues the kernel that writes the tasks' points.
  static Design prepare(const Launch& launch) {
    arrange_points<T><<<launch.count(), kScanThreads, 0, launch.stream>>>(launch.tasks, kLogCells);
    const auto& shared = nufft::TileDesign<T>::get();
    return {shared.kernel, static_cast<T>(shared.error * Grid::kGain),
            std::get<const T*>(std::tuple(launch.deconvolution32, launch.deconvolution64))};
  }

  __device__ Tile(const Task& task, const Design& design, Storage& storage)
      : design_(design),
        storage_(storage),
        fft_(storage.fft),
        frame_(task, kLogCells, Kernel::kTaps),
        extra_error_(static_cast<T>(task.scan.extra_error)) {}

  /// The bound on the sums at this thread's trial i.
  __device__ __forceinline__ T error(int i) const {
    return design_.error * deconvolution(i) + extra_error_;
  }

  /// At this thread's trials of the tile that starts `first` trials into the task.
  __device__ __forceinline__ void transform(const Sum<T>& sum, int first,
                                            Complex<T> (&sums)[kTrialsEach]) const {
    constexpr Turns kShift = TileFrame::shift(kLogCells, Kernel::kTaps);
    const auto harmonic = static_cast<unsigned>(sum.harmonic);
    const unsigned centre = first + kTrials / 2;
    constexpr int kTogether = Grid::kFilledTogether * kScanThreads;
    const int filled = (frame_.filled(sum.harmonic) + kTogether - 1) & -kTogether;
    __syncthreads();
    storage_.grid.template clear<kScanThreads>(filled);
    __syncthreads();
    for (int i = threadIdx.x; i < sum.count; i += kScanThreads) {
      const TilePoint<T> point = sum.points[i];
      const T strength = sum.of_values ? point.weight * point.value : point.weight;
      const auto phasor = fixed_point_phasor<T>(leading_bits<T>(harmonic * point.ramp.at(centre)));
      storage_.grid.spread(design_.kernel, harmonic * (point.ramp.slope(centre) + kShift), phasor,
                           strength);
    }
    __syncthreads();
    Complex<T> cells[kCellsEach];
    storage_.grid.load(filled, cells);
    fft_.template transform<Direction::inverse>(cells);
    // The negative modes, at the end of the FFT's output, are the lower half of the tile.
#pragma unroll
    for (int i = 0; i < kTrialsEach; ++i) {
      sums[i] = scaled(cells[(i + kCellsEach - kTrialsEach / 2) % kCellsEach], deconvolution(i));
    }
  }

 private:
  __device__ __forceinline__ T deconvolution(int i) const {
    return __ldg(design_.deconvolution + i * kScanThreads + threadIdx.x);
  }

  const Design& design_;
  Storage& storage_;
  FFT fft_;
  TileFrame frame_;
  T extra_error_;
};

template <class T>
__device__ const TilePoint<T>* tile_points(const DeviceTask& task) {
  return static_cast<const TilePoint<T>*>(task.points);
}

}  // namespace epicycle::periods::gpu
