// A counting sort, with a counter for every key.
#include "nufft/cuda/sort.cuh"

#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>

#include <bit>

#include "runtime/cuda/each.cuh"
#include "runtime/require.hpp"

namespace epicycle::nufft::gpu {
namespace {

constexpr int kThreads = 256;
/// With more points than this to a key, a cell takes hundreds of teams' sums.
constexpr unsigned kCrowd = 2048;

/// A point's key, and how many with that key were counted before it.
struct alignas(8) Ticket {
  std::uint32_t key;
  std::uint32_t rank;
};

template <class T, int D>
struct Sorting {
  Keys keys;
  Coordinates points;
  Range own;                    ///< Which points.
  const std::int64_t* offsets;  ///< Of their transforms; null if there is one.
  int transforms;
  std::uint32_t* counts;
  Ticket* tickets;
  Census* census;
  KeyedPoint<T, D>* keyed;

  __device__ unsigned transform_of(std::int64_t point) const {
    int low = 0;
    for (int high = transforms; high - low > 1;) {
      const int middle = (low + high) / 2;
      (offsets[middle] <= point ? low : high) = middle;
    }
    return low;
  }

  __device__ KeyedPoint<T, D> locate(std::int64_t index, bool& finite) const {
    constexpr int kCellBits = KeyedPoint<T, D>::kCellBits;
    KeyedPoint<T, D> point{transform_of(index), {}};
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
  job.tickets[i] = {key, rank};
  if (!finite) job.census->not_finite = true;
  if (rank >= kCrowd && (rank & (rank - 1)) == 0) atomicMax(&job.census->crowd, 2 * rank);
}

template <class T, int D>
__global__ void __launch_bounds__(kThreads)
    place_kernel(const __grid_constant__ Sorting<T, D> job, std::uint32_t* order) {
  const std::int64_t i = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i >= job.own.end - job.own.begin) return;
  bool finite = true;
  const KeyedPoint<T, D> point = job.locate(job.own.begin + i, finite);
  job.keyed[job.own.begin + i] = point;
  order[job.own.begin + job.counts[point.key] + job.tickets[i].rank] = job.own.begin + i;
}

/// A bucket is 2^log_size places of the sorted order, so clusters fill them as evenly as any
/// points. Stretches are ordered by bucket. So are the links, so that following them stays in the
/// cache.
struct Buckets {
  static constexpr int kMost = Stretch::kThreads;

  struct alignas(8) Link {
    std::uint32_t place;
    std::uint32_t home;
  };

  int log_size;
  std::uint32_t* filled;
  Link* links;
  std::uint16_t* homes;
};

template <class T, int D>
__global__ void __launch_bounds__(Stretch::kThreads)
    stretch_kernel(const __grid_constant__ Sorting<T, D> job, Buckets buckets) {
  constexpr int kEach = Stretch::kPoints / Stretch::kThreads;
  using Scan = cub::BlockScan<std::uint32_t, Stretch::kThreads>;
  __shared__ typename Scan::TempStorage scan;
  __shared__ std::uint32_t next_home[Buckets::kMost];
  __shared__ std::uint32_t link_less_home[Buckets::kMost];
  __shared__ std::uint32_t place_at[Stretch::kPoints];
  __shared__ std::uint16_t given_at[Stretch::kPoints];
  const std::int64_t first = std::int64_t{blockIdx.x} * Stretch::kPoints;
  const auto count =
      static_cast<unsigned>(min(job.own.end - first, std::int64_t{Stretch::kPoints}));
  const auto for_each = [&](auto step) {
#pragma unroll
    for (int k = 0; k < kEach; ++k) {
      const unsigned i = k * Stretch::kThreads + threadIdx.x;
      if (i < count) step(k, i);
    }
  };
  bool finite = true;

  std::uint32_t places[kEach];
  next_home[threadIdx.x] = 0;
#pragma unroll
  for (int k = 0; k < kEach; ++k) {
    const std::int64_t i = first + min(k * Stretch::kThreads + threadIdx.x, count - 1);
    const Ticket ticket = job.tickets[i];
    places[k] = job.counts[ticket.key] + ticket.rank;
  }
  __syncthreads();
  for_each([&](int k, unsigned /*i*/) { atomicAdd(&next_home[places[k] >> buckets.log_size], 1); });
  __syncthreads();
  const std::uint32_t size = next_home[threadIdx.x];
  const std::uint32_t link =
      (threadIdx.x << buckets.log_size) + atomicAdd(&buckets.filled[threadIdx.x], size);
  Scan(scan).ExclusiveSum(size, next_home[threadIdx.x]);
  link_less_home[threadIdx.x] = link - next_home[threadIdx.x];
  __syncthreads();
  for_each([&](int k, unsigned i) {
    const std::uint32_t home = atomicAdd(&next_home[places[k] >> buckets.log_size], 1);
    buckets.homes[first + i] = home;
    place_at[home] = places[k];
    given_at[home] = i;
  });
  __syncthreads();
  for_each([&](int /*k*/, unsigned home) {
    const std::uint32_t place = place_at[home];
    buckets.links[link_less_home[place >> buckets.log_size] + home] = {
        place, static_cast<std::uint32_t>(first + home)};
    job.keyed[first + home] = job.locate(first + given_at[home], finite);
  });
}

struct FollowLinks {
  const Buckets::Link* links;
  std::uint32_t* order;

  __device__ void operator()(std::int64_t i) const {
    const Buckets::Link link = links[i];
    order[link.place] = link.home;
  }
};

template <class T, int D>
void place_by_stretches(Call& call, const Sorting<T, D>& job, std::uint16_t* homes,
                        std::uint32_t* order) {
  const std::int64_t count = job.own.count();
  const auto filled = call.allocate<std::uint32_t>(Buckets::kMost);
  const auto links = call.allocate<Buckets::Link>(count);
  const auto log_size =
      static_cast<int>(std::bit_width<std::uint64_t>((count - 1) / Buckets::kMost));
  call.zero(filled.get(), Buckets::kMost);
  stretch_kernel<<<ceil_div(count, Stretch::kPoints), Stretch::kThreads, 0, stream_of(call)>>>(
      job, Buckets{log_size, filled.get(), links.get(), homes});
  each_on_gpu(call, count, FollowLinks{links.get(), order});
}

}  // namespace

std::int64_t transforms_per_sort(const Keys& keys) {
  constexpr std::int64_t kCounters = 1 << 27;
  return std::max<std::int64_t>(1, kCounters / keys.per_transform());
}

template <class T, int D>
Census SortedPoints<T, D>::sort(Call& call, const Keys& keys, const Coordinates& given,
                                const Partition& sets) {
  require(keys.per_transform() <= kMostIndices, call.caller(),
          ": the grid is too large for a GPU with its first axis so short");
  points = call.allocate<KeyedPoint<T, D>>(given.count);
  order = call.allocate<std::uint32_t>(given.count);
  // A ragged batch's values come in runs already.
  const bool outgrows_cache =
      given.count * sizeof(Complex<T>) > cuda::attribute(cudaDevAttrL2CacheSize) / 3U;
  if (outgrows_cache && !sets.ragged()) homes = call.allocate<std::uint16_t>(given.count);
  const auto offsets = sets.ragged() ? call.in(View<const std::int64_t>(sets.offsets)) : nullptr;

  return take_census(call, [&](Census* found) {
    for (std::int64_t first = 0; first < sets.sets(); first += transforms_per_sort(keys)) {
      const std::int64_t transforms = std::min(sets.sets() - first, transforms_per_sort(keys));
      const Range own{sets.first_value(first), sets.first_value(first + transforms)};
      if (own.count() == 0) continue;
      const auto key_count = static_cast<int>(transforms * keys.per_transform());
      const auto counts = call.allocate<std::uint32_t>(key_count);
      const auto tickets = call.allocate<Ticket>(own.count());
      const Sorting<T, D> job{
          keys,         given,         own,   offsets + first, static_cast<int>(transforms),
          counts.get(), tickets.get(), found, points.get()};
      const auto blocks = ceil_div(own.count(), kThreads);
      call.zero(counts.get(), key_count);
      count_kernel<<<blocks, kThreads, 0, stream_of(call)>>>(job);
      with_cub_storage(call, [&](void* storage, std::size_t& bytes) {
        return cub::DeviceScan::ExclusiveSum(storage, bytes, counts.get(), key_count,
                                             stream_of(call));
      });
      if (homes) {
        place_by_stretches(call, job, homes.get(), order.get());
      } else {
        place_kernel<<<blocks, kThreads, 0, stream_of(call)>>>(job, order.get());
      }
    }
  });
}

template struct SortedPoints<float, 1>;
template struct SortedPoints<float, 2>;
template struct SortedPoints<float, 3>;
template struct SortedPoints<double, 1>;
template struct SortedPoints<double, 2>;
template struct SortedPoints<double, 3>;

}  // namespace epicycle::nufft::gpu
