// A counting sort, with a counter for every key.
#include "nufft/cuda/sort.cuh"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "runtime/cuda/each.cuh"
#include "runtime/require.hpp"

namespace epicycle::nufft {
namespace gpu {
namespace {

constexpr int kThreads = 256;
/// With more points than this to a key, a cell takes hundreds of teams' sums.
constexpr unsigned kCrowd = 2048;

template <class T, int D>
struct Sorting {
  Keys keys;
  Coordinates points;
  Range own;                    ///< Which points.
  const std::int64_t* offsets;  ///< Of their transforms; null if there is one.
  int transforms;
  std::uint32_t* counts;
  std::uint32_t* ranks;
  Census* census;

  __device__ unsigned transform_of(std::int64_t point) const {
    int low = 0;
    for (int high = transforms; high - low > 1;) {
      const int middle = (low + high) / 2;
      (offsets[middle] <= point ? low : high) = middle;
    }
    return low;
  }

  __device__ SortedPoint<T, D> locate(std::int64_t index, bool& finite) const {
    constexpr int kCellBits = SortedPoint<T, D>::kCellBits;
    SortedPoint<T, D> point{transform_of(index), static_cast<std::uint32_t>(index), {}};
#pragma unroll
    for (int axis = 1; axis < D; ++axis) {
      const auto [cell, share] = keys.grid.place(points.position(index, axis, finite), axis);
      const unsigned pencil = static_cast<unsigned>(cell) / keys.thickness;
      point.key = point.key * keys.pencils[axis] + pencil;
      point.share[axis] = leading_bits<T>(
          Turns{cell - pencil * keys.thickness} << (64 - kCellBits) | share >> kCellBits);
    }
    const auto [cell, share] = keys.grid.place(points.position(index, 0, finite), 0);
    point.key = point.key * keys.along + cell;
    point.share[0] = leading_bits<T>(share);
    return point;
  }
};

template <class T, int D>
__global__ void __launch_bounds__(kThreads)
    count_kernel(const __grid_constant__ Sorting<T, D> job) {
  const std::int64_t i = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  const unsigned active = __ballot_sync(~0U, i < job.own.end - job.own.begin);
  if (i >= job.own.end - job.own.begin) return;
  bool finite = true;
  const std::uint32_t key = job.locate(job.own.begin + i, finite).key;
  // A warp's points with one key count together, so that a tight cluster is not one long queue.
  const unsigned alike = __match_any_sync(active, key);
  const unsigned earlier = __popc(alike & ((1U << threadIdx.x % 32) - 1));
  const unsigned before = earlier == 0 ? atomicAdd(job.counts + key, __popc(alike)) : 0;
  const unsigned rank = __shfl_sync(active, before, __ffs(alike) - 1) + earlier;
  job.ranks[i] = rank;
  if (!finite) job.census->finite = false;
  if (rank == kCrowd) job.census->crowded = true;
}

template <class T, int D>
__global__ void __launch_bounds__(kThreads)
    place_kernel(const __grid_constant__ Sorting<T, D> job, SortedPoint<T, D>* sorted) {
  const std::int64_t i = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= job.own.end - job.own.begin) return;
  bool finite = true;
  const SortedPoint<T, D> point = job.locate(job.own.begin + i, finite);
  sorted[job.own.begin + job.counts[point.key] + job.ranks[i]] = point;
}

/// Calls a CUB algorithm twice, as it asks: for the size of its storage, and then with that.
template <class Algorithm>
void with_storage(Call& call, Algorithm algorithm) {
  std::size_t bytes = 0;
  cuda::check(algorithm(nullptr, bytes), "sorting points");
  const auto storage = call.allocate<std::byte>(static_cast<std::int64_t>(bytes));
  cuda::check(algorithm(storage.get(), bytes), "sorting points");
}

struct BoundsOfPoint {
  Coordinates points;
  __host__ __device__ Bounds operator()(std::int64_t point) const {
    return Bounds::of(points, point);
  }
};

struct Union {
  __device__ Bounds operator()(const Bounds& a, const Bounds& b) const { return a + b; }
};

}  // namespace

std::int64_t transforms_per_sort(const Keys& keys) {
  constexpr std::int64_t kCounters = 1 << 27;
  return std::max<std::int64_t>(1, kCounters / keys.per_transform());
}

template <class T, int D>
Census sort_points(Call& call, const Keys& keys, const Coordinates& points, const Partition& sets,
                   SortedPoint<T, D>* sorted) {
  require(keys.per_transform() <= kMostIndices, call.caller(),
          ": the grid is too large for a GPU with its first axis so short");
  Census census;
  const auto found = call.allocate<Census>(1);
  call.copy(found.get(), &census, sizeof census, false);
  const auto offsets = sets.ragged() ? call.in(View<const std::int64_t>(sets.offsets)) : nullptr;

  for (std::int64_t first = 0; first < sets.sets(); first += transforms_per_sort(keys)) {
    const std::int64_t transforms = std::min(sets.sets() - first, transforms_per_sort(keys));
    const Range own{sets.first_value(first), sets.first_value(first + transforms)};
    if (own.count() == 0) continue;
    const auto key_count = static_cast<int>(transforms * keys.per_transform());
    const auto counts = call.allocate<std::uint32_t>(key_count);
    const auto ranks = call.allocate<std::uint32_t>(own.count());
    const Sorting<T, D> job{
        keys,         points,      own,        offsets + first, static_cast<int>(transforms),
        counts.get(), ranks.get(), found.get()};
    const auto blocks = ceil_div(own.count(), kThreads);
    call.zero(counts.get(), key_count);
    count_kernel<<<blocks, kThreads, 0, stream_of(call)>>>(job);
    with_storage(call, [&](void* storage, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(storage, bytes, counts.get(), key_count,
                                           stream_of(call));
    });
    place_kernel<<<blocks, kThreads, 0, stream_of(call)>>>(job, sorted);
  }
  call.copy(&census, found.get(), sizeof census, true);
  return census;
}

template Census sort_points(Call&, const Keys&, const Coordinates&, const Partition&,
                            SortedPoint<float, 1>*);
template Census sort_points(Call&, const Keys&, const Coordinates&, const Partition&,
                            SortedPoint<float, 2>*);
template Census sort_points(Call&, const Keys&, const Coordinates&, const Partition&,
                            SortedPoint<float, 3>*);
template Census sort_points(Call&, const Keys&, const Coordinates&, const Partition&,
                            SortedPoint<double, 1>*);
template Census sort_points(Call&, const Keys&, const Coordinates&, const Partition&,
                            SortedPoint<double, 2>*);
template Census sort_points(Call&, const Keys&, const Coordinates&, const Partition&,
                            SortedPoint<double, 3>*);

}  // namespace gpu

Bounds bounds_on_gpu(Call& call, const Coordinates& points) {
  const auto each_point = thrust::make_transform_iterator(
      thrust::counting_iterator<std::int64_t>(0), gpu::BoundsOfPoint{points});
  const auto found = call.allocate<Bounds>(1);
  gpu::with_storage(call, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::Reduce(storage, bytes, each_point, found.get(),
                                     static_cast<int>(points.count), gpu::Union{}, Bounds{},
                                     stream_of(call));
  });
  Bounds bounds;
  call.copy(&bounds, found.get(), sizeof bounds, true);
  return bounds;
}

}  // namespace epicycle::nufft
