// The tiled NUFFT engine for long curves. Every point is spread once for each tile, so here a tile
// is far larger than shared memory, and the whole GPU works on one at a time.
//
// Each sum in a trial's table has a square grid. Its FFT goes down the columns and then along the
// rows (Bailey 1990), which leaves mode k in row k % kSide and column k / kSide.
#include "epicycle/block_fft.cuh"
#include "nufft/cuda/block_spread.cuh"
#include "nufft/tile.hpp"
#include "search/column.hpp"
#include "search/cuda/sinks.cuh"
#include "search/harmonics/models.hpp"

namespace epicycle::periods::gpu {
namespace {

constexpr int kCells = 1 << kLargeTileLogCells;
constexpr int kSide = 1 << kLargeTileLogCells / 2;
constexpr int kTrials = nufft::modes_of_tile(kCells);
constexpr int kPartsEach = kTrials / kLargeTilePartTrials;
static_assert(kSide * kSide == kCells && kPartsEach * kLargeTilePartTrials == kTrials);

/// Spreading adds integers, with this many to 1, so that its order cannot change a result.
constexpr double kGain = nufft::kFixedPointOne<double>;
constexpr int kSpreadWarps = 4;

using Design = nufft::TileDesign<double>;
using Kernel = nufft::TileKernel<double>;
using FFT = BlockFFT<double, kSide, 8, 4>;

/// Which sum is at a place in a task's table.
struct Entry {
  Series series;
  unsigned harmonic;

  __device__ Entry(const Task& task, int place) {
    const SeriesPlan plan(task);
    int index = 0;
    while (place >= plan[index].first + plan[index].harmonics) ++index;
    series = plan[index];
    harmonic = place - series.first + 1;
  }
};

/// A warp's points, each worked out by one lane and then added by all of them.
struct Footprints {
  double taps[kWarp][Kernel::kTaps + 1];  ///< The spare one keeps lanes off each other's banks.
  double strength[kWarp][2];
  unsigned first_cell[kWarp];

  /// A lane has the real or imaginary part of one tap. Points are in order of time, so on a dense
  /// curve several in a row share their cells, and one atomic does for all.
  __device__ void add_to(unsigned long long* grid, int count) const {
    static_assert(2 * Kernel::kTaps == kWarp);
    const unsigned lane = threadIdx.x % kWarp;
    unsigned long long sum = 0;
    for (int i = 0; i < count; ++i) {
      sum += __double2ll_rn(strength[i][lane % 2] * taps[i][lane / 2]);
      if (i + 1 < count && first_cell[i + 1] == first_cell[i]) continue;
      atomicAdd(grid + (2 * first_cell[i] + lane) % (2 * kCells), sum);
      sum = 0;
    }
  }
};

__global__ __launch_bounds__(kSpreadWarps* kWarp) void spread_kernel(
    const DeviceTask* source, unsigned centre, const __grid_constant__ Kernel kernel,
    Complex<double>* grids) {
  __shared__ Footprints by_warp[kSpreadWarps];
  const Task& task = shared_task(source);
  const Curve& curve = task.curve;
  const auto [series, harmonic] = Entry(task, blockIdx.y);
  const double* factors = series.factors(curve);
  Footprints& footprints = by_warp[threadIdx.x / kWarp];
  const int lane = threadIdx.x % kWarp;
  for (int first = series.begin + blockIdx.x * blockDim.x + threadIdx.x - lane; first < series.end;
       first += gridDim.x * blockDim.x) {
    const int i = min(first + lane, series.end - 1);
    const PhaseRamp ramp = PhaseRamp::from(curve.time[i], task.axis, task.first, task.derivative);
    const auto [cell, offset] = Kernel::place(harmonic * ramp.slope(centre), kLargeTileLogCells);
    const auto strength = scaled(fixed_point_phasor<double>(harmonic * ramp.at(centre)),
                                 kGain * curve.weight[i] * (factors == nullptr ? 1 : factors[i]));
    double taps[Kernel::kTaps];
    kernel.evaluate(offset, taps);
    __syncwarp();
#pragma unroll
    for (int tap = 0; tap < Kernel::kTaps; ++tap) footprints.taps[lane][tap] = taps[tap];
    footprints.strength[lane][0] = strength.re;
    footprints.strength[lane][1] = strength.im;
    footprints.first_cell[lane] = cell;
    __syncwarp();
    footprints.add_to(reinterpret_cast<unsigned long long*>(grids + blockIdx.y * kCells),
                      min(kWarp, series.end - first));
  }
}

/// The column or row that this thread helps to transform.
__device__ unsigned own_line() {
  return blockIdx.x * FFT::kTransformsPerBlock + FFT::transform_index();
}

__global__ __launch_bounds__(FFT::kBlockThreads) void columns_kernel(Complex<double>* grids) {
  __shared__ FFT::TempStorage storage;
  Complex<double>* column = grids + blockIdx.y * kCells + own_line();
  FFT::Items items;
#pragma unroll
  for (int i = 0; i < FFT::kItemsPerThread; ++i) {
    const Complex<double> words = column[FFT::element_of(i) * kSide];
    items[i] = {static_cast<double>(bit_cast<long long>(words.re)),
                static_cast<double>(bit_cast<long long>(words.im))};
  }
  FFT(storage).transform<Direction::inverse>(items);
#pragma unroll
  for (int i = 0; i < FFT::kItemsPerThread; ++i) {
    const Turns twiddle = Turns{own_line() * FFT::element_of(i)} << (64 - kLargeTileLogCells);
    column[FFT::element_of(i) * kSide] = items[i] * fixed_point_phasor<double>(twiddle);
  }
}

__global__ __launch_bounds__(FFT::kBlockThreads) void rows_kernel(Complex<double>* grids,
                                                                  nufft::KaiserBessel window) {
  __shared__ FFT::TempStorage storage;
  Complex<double>* row = grids + blockIdx.y * kCells + own_line() * kSide;
  FFT::Items items;
  FFT::load(row, items);
  FFT(storage).transform<Direction::inverse>(items);
#pragma unroll
  for (int i = 0; i < FFT::kItemsPerThread; ++i) {
    const int index = own_line() + FFT::element_of(i) * kSide;
    const int mode = min(index, kCells - index);
    if (mode <= kTrials / 2)
      row[FFT::element_of(i)] =
          scaled(items[i], nufft::deconvolution_at(window, mode, kCells) / kGain);
  }
}

/// A block for each part of the tile that starts `origin` trials into the task.
template <class Sink>
__global__ __launch_bounds__(kScanThreads) void score_kernel(const DeviceTask* source, int origin,
                                                             nufft::KaiserBessel window,
                                                             double error, Complex<double>* grids,
                                                             double* workspaces) {
  __shared__ Estimate<double> stage[kScanThreads];
  const DeviceTask& task = shared_task(source);
  const Column<double, kScanThreads> workspace{
      workspaces + blockIdx.x * model_cells(task.statistic) * kScanThreads + threadIdx.x};
  const int part = origin / kLargeTilePartTrials + blockIdx.x;
  const int end = task.part_end(part);
  Sink sink(task);
  for (int first = part * kLargeTilePartTrials; first < end; first += kScanThreads) {
    const int mode = first - origin + threadIdx.x - kTrials / 2;
    const unsigned index = static_cast<unsigned>(mode) % kCells;
    const Column<Complex<double>, kCells> table{grids + index % kSide * kSide + index / kSide};
    Estimate<double> mine[] = {harmonic_estimate<0>(
        task, table, workspace,
        error * nufft::deconvolution_at(window, mode, kCells) + task.scan.extra_error)};
    sink.take(mine, first, min(kScanThreads, end - first), stage);
  }
  sink.finish(part);
}

template <class Sink>
void scan(const Launch& launch, int index) {
  constexpr int kMostSpreadBlocks = 1024;
  const Design& design = Design::get();
  const DeviceTask& task = launch.on_host[index];
  const unsigned sums = SeriesPlan(task).table_size();
  const std::size_t grid_bytes = sizeof(Complex<double>) * kCells * sums;
  std::byte* memory = launch.overflow.reserve(
      grid_bytes + sizeof(double) * model_cells(task.statistic) * kScanThreads * kPartsEach);
  auto* grids = reinterpret_cast<Complex<double>*>(memory);
  const dim3 point_blocks(
      std::min<int>(kMostSpreadBlocks, ceil_div(task.curve.size, kSpreadWarps * kWarp)), sums);
  const dim3 line_blocks(kSide / FFT::kTransformsPerBlock, sums);
  for (int origin = 0; origin < task.count; origin += kTrials) {
    cuda::check(cudaMemsetAsync(grids, 0, grid_bytes, launch.stream), "clearing memory");
    spread_kernel<<<point_blocks, kSpreadWarps * kWarp, 0, launch.stream>>>(
        launch.tasks + index, origin + kTrials / 2, design.kernel, grids);
    columns_kernel<<<line_blocks, FFT::kBlockThreads, 0, launch.stream>>>(grids);
    rows_kernel<<<line_blocks, FFT::kBlockThreads, 0, launch.stream>>>(grids, design.window);
    const int parts = std::min(kPartsEach, task.parts() - origin / kLargeTilePartTrials);
    score_kernel<Sink><<<parts, kScanThreads, 0, launch.stream>>>(
        launch.tasks + index, origin, design.window, design.error, grids,
        reinterpret_cast<double*>(memory + grid_bytes));
  }
}

}  // namespace

void scan_large_tiles(const Launch& launch) {
  with_sink<double>(launch.goal, [&]<class Sink>(std::type_identity<Sink>) {
    for (int index = 0; index < launch.count(); ++index) scan<Sink>(launch, index);
  });
}

}  // namespace epicycle::periods::gpu
