// The tiled NUFFT engine for one sinusoid.
#include "search/cuda/sinks.cuh"
#include "search/cuda/tile.cuh"

namespace epicycle::periods::gpu {
namespace {

/// Finds the covariance at a tile's trials, then calls take(member, estimates) for each of the
/// tasks that share it.
template <class T, bool Several, class Take>
__device__ __forceinline__ void score_tile(const Tile<T>& tile, const DeviceTask& lead,
                                           const DeviceTask* members, int first, Take take) {
  constexpr int kEach = Tile<T>::kTrialsEach;
  const Curve& curve = lead.curve;
  const TilePoint<T>* points = tile_points<T>(lead);
  const int offsets = lead.statistic.fit_mean ? curve.band_count : 0;
  Complex<T> sums[kEach];
  Covariance<T> covariance[kEach];
  const auto finish = [&](int member) {
    Estimate<T> estimates[kEach];
#pragma unroll
    for (int i = 0; i < kEach; ++i)
      estimates[i] = lomb_scargle_estimate(covariance[i], sums[i], tile.error(i));
    take(member, estimates);
  };

  // The steps are twice the frequency, each band's weights, and each member's values. They are one
  // loop because a copy of the FFT for each would overflow the instruction cache.
  Sum<T> sum{points, curve.size, 2, false};
#pragma unroll 1
  for (int step = -1;; ++step) {
    tile.transform(sum, first, sums);
    if (step < 0) {
#pragma unroll
      for (int i = 0; i < kEach; ++i) covariance[i] = Covariance<T>::from_double_phase(sums[i]);
    } else if (step < offsets) {
      const T inverse_weight = reciprocal(static_cast<T>(curve.bands[step].weight));
#pragma unroll
      for (int i = 0; i < kEach; ++i) covariance[i].remove_offset(sums[i], inverse_weight);
    } else {
      finish(step - offsets);
      if (!Several || step - offsets + 1 == lead.scan.members) return;
    }
    if (const int band = step + 1; band < offsets) {
      sum = {points + curve.band_begin(band), curve.bands[band].end - curve.band_begin(band), 1,
             false};
    } else {
      sum = {Several ? tile_points<T>(members[band - offsets]) : points, curve.size, 1, true};
    }
  }
}

/// `Several` is whether tasks share scans. If none does, the one sink can stay in registers.
template <class T, bool Several, class Sink>
__global__ __launch_bounds__(kScanThreads, 2) void tiled_kernel(Items items, const __grid_constant__
                                                                typename Tile<T>::Design design) {
  __shared__ typename Tile<T>::Storage storage;
  const DeviceTask* members = items.task(blockIdx.x);
  const DeviceTask& lead = shared_task(members);
  const int part = items.part(blockIdx.x);
  if (lead.scan.members == 0 || part >= lead.parts()) return;
  const int count = Several ? lead.scan.members : 1;
  Sink sinks[Several ? kMostMembers : 1];
  for (int i = 0; i < count; ++i) sinks[i] = Sink(Several ? members[i] : lead);

  const Tile<T> tile(lead, design, storage);
  const int end = lead.part_end(part);
  for (int first = part * lead.scan.part_trials; first < end; first += Tile<T>::kTrials) {
    score_tile<T, Several>(tile, lead, members, first, [&](int member, auto& estimates) {
      sinks[Several ? member : 0].take(estimates, first, min(Tile<T>::kTrials, end - first),
                                       storage.estimates);
    });
  }
  for (int i = 0; i < count; ++i) sinks[i].finish(part);
}

template <class T>
void scan(const Launch& launch) {
  const auto design = Tile<T>::prepare(launch);
  const Items items = launch.parts();
  with_sink<T>(launch.goal, [&]<class Sink>(std::type_identity<Sink>) {
    const auto kernel = launch.front().scan.members > 1 ? tiled_kernel<T, true, Sink>
                                                        : tiled_kernel<T, false, Sink>;
    kernel<<<items.size(), kScanThreads, 0, launch.stream>>>(items, design);
  });
}

}  // namespace

std::size_t tiled_point_bytes(const Task& task) {
  const bool single = task.scan.precision == Precision::float32;
  return task.curve.size * (single ? sizeof(TilePoint<float>) : sizeof(TilePoint<double>)) *
         (task.curve.trend == nullptr ? 1 : 2);
}

template <class T>
std::vector<T> tiled_deconvolution() {
  std::vector<T> factors = nufft::TileDesign<T>::get().deconvolution(Tile<T>::kCells);
  for (T& factor : factors) factor /= Tile<T>::Grid::kGain;
  return factors;
}

template std::vector<float> tiled_deconvolution();
template std::vector<double> tiled_deconvolution();

void scan_tiled(const Launch& launch) {
  launch.front().scan.precision == Precision::float32 ? scan<float>(launch) : scan<double>(launch);
}

}  // namespace epicycle::periods::gpu
