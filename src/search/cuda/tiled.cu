// The tiled NUFFT engine. A block spreads, transforms and scores one tile at a time, and the tile
// never leaves its registers and shared memory.
#include "epicycle/block_fft.cuh"
#include "nufft/cuda/block_spread.cuh"
#include "search/cuda/sinks.cuh"
#include "search/cuda/tile_points.cuh"

namespace epicycle::periods::gpu {
namespace {

/// One sum over points: of w·e^ihφ, or of w·y·e^ihφ.
struct Sum {
  int begin;
  int end;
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

  __device__ Tile(const DeviceTask& task, const Design& design, Storage& storage)
      : task_(task), design_(design), storage_(storage), fft_(storage.fft) {
    const TileFrame frame(task, kLogCells, Kernel::kTaps);
    for (int harmonic = 1; harmonic <= 2; ++harmonic) {
      filled_[harmonic - 1] = static_cast<int>(round_up(frame.filled(harmonic), kScanThreads));
    }
  }

  __device__ __forceinline__ void score(int first, Estimate<T> (&estimates)[kTrialsEach]) const {
    const Curve& curve = task_.curve;
    const unsigned centre = first + kTrials / 2;
    Complex<T> sums[kTrialsEach];
    Covariance<T> covariance[kTrialsEach];

    // A loop, not three calls: three copies of the FFT would overflow the instruction cache.
    const int offsets = task_.statistic.fit_mean ? curve.band_count : 0;
    Sum sum{0, curve.size, 2, false};
#pragma unroll 1
    for (int band = -1;; ++band) {
      transform(sum, centre, sums);
      if (band == offsets) break;
      if (band < 0) {
#pragma unroll
        for (int i = 0; i < kTrialsEach; ++i)
          covariance[i] = Covariance<T>::from_double_phase(sums[i]);
      } else {
        const T inverse_weight = reciprocal(static_cast<T>(curve.bands[band].weight));
#pragma unroll
        for (int i = 0; i < kTrialsEach; ++i) covariance[i].remove_offset(sums[i], inverse_weight);
      }
      sum = band + 1 < offsets
                ? Sum{curve.band_begin(band + 1), curve.bands[band + 1].end, 1, false}
                : Sum{0, curve.size, 1, true};
    }

    const auto extra_error = static_cast<T>(task_.scan.extra_error);
#pragma unroll
    for (int i = 0; i < kTrialsEach; ++i) {
      estimates[i] = lomb_scargle_estimate(covariance[i], sums[i],
                                           design_.error * deconvolution(i) + extra_error);
    }
  }

 private:
  __device__ __forceinline__ T deconvolution(int i) const {
    return __ldg(design_.deconvolution + i * kScanThreads + threadIdx.x);
  }

  /// At this thread's trials.
  __device__ __forceinline__ void transform(const Sum& sum, unsigned centre,
                                            Complex<T> (&sums)[kTrialsEach]) const {
    const auto harmonic = static_cast<unsigned>(sum.harmonic);
    constexpr Turns kShift = TileFrame::shift(kLogCells, Kernel::kTaps);
    const int filled = sum.harmonic == 1 ? filled_[0] : filled_[1];
    const auto* points = static_cast<const TilePoint<T>*>(task_.points);
    __syncthreads();
    storage_.grid.clear(filled, kScanThreads);
    __syncthreads();
    for (int i = sum.begin + threadIdx.x; i < sum.end; i += kScanThreads) {
      const TilePoint<T> point = points[i];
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

  const DeviceTask& task_;
  const Design& design_;
  Storage& storage_;
  FFT fft_;
  int filled_[2];
};

template <class T, class Sink>
__global__ __launch_bounds__(kScanThreads, 2) void tiled_kernel(const DeviceTask* tasks,
                                                                const __grid_constant__
                                                                typename Tile<T>::Design design) {
  __shared__ typename Tile<T>::Storage storage;
  const DeviceTask& task = shared_task(tasks);
  if (blockIdx.y >= task.parts()) return;
  const Tile<T> tile(task, design, storage);
  Sink sink(task);
  const int end = task.part_end(blockIdx.y);
  for (int first = blockIdx.y * task.scan.part_trials; first < end; first += Tile<T>::kTrials) {
    Estimate<T> mine[Tile<T>::kTrialsEach];
    tile.score(first, mine);
    sink.take(mine, first, min(Tile<T>::kTrials, end - first), storage.estimates);
  }
  sink.finish(blockIdx.y);
}

}  // namespace

std::size_t tiled_point_bytes(const Task& task) {
  const bool single = task.scan.precision == Precision::float32;
  return task.curve.size * (single ? sizeof(TilePoint<float>) : sizeof(TilePoint<double>));
}

template <class T>
std::vector<T> tiled_deconvolution() {
  std::vector<T> factors = nufft::TileDesign<T>::get().deconvolution(Tile<T>::kCells);
  for (T& factor : factors) factor /= Tile<T>::Grid::kGain;
  return factors;
}

template <class T>
void scan_tiled(const Launch& launch, const T* deconvolution) {
  const auto& shared = nufft::TileDesign<T>::get();
  const typename Tile<T>::Design design{
      shared.kernel, static_cast<T>(shared.error * Tile<T>::Grid::kGain), deconvolution};
  arrange_points<T>
      <<<launch.count, kScanThreads, 0, launch.stream>>>(launch.tasks, kTileLogCells<T>);
  with_sink<T>(launch.goal, [&]<class Sink>(std::type_identity<Sink>) {
    tiled_kernel<T, Sink>
        <<<launch.scan_grid(), kScanThreads, 0, launch.stream>>>(launch.tasks, design);
  });
}

template std::vector<float> tiled_deconvolution();
template std::vector<double> tiled_deconvolution();
template void scan_tiled(const Launch&, const float*);
template void scan_tiled(const Launch&, const double*);

}  // namespace epicycle::periods::gpu
