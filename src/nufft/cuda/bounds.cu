// The box that holds a set of points.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_reduce.cuh>

#include "nufft/stages.hpp"
#include "runtime/cuda/each.cuh"

namespace epicycle::nufft {
namespace {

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

Bounds bounds_on_gpu(Call& call, const Coordinates& points) {
  const auto each_point = thrust::make_transform_iterator(
      thrust::counting_iterator<std::int64_t>(0), BoundsOfPoint{points});
  const auto found = call.allocate<Bounds>(1);
  with_cub_storage(call, [&](void* storage, std::size_t& bytes) {
    return cub::DeviceReduce::Reduce(storage, bytes, each_point, found.get(),
                                     static_cast<int>(points.count), Union{}, Bounds{},
                                     stream_of(call));
  });
  Bounds bounds;
  call.copy(&bounds, found.get(), sizeof bounds, true);
  return bounds;
}

}  // namespace epicycle::nufft
