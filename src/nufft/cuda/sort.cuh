#pragma once

#include "nufft/cuda/pencil.cuh"
#include "nufft/stages.hpp"

namespace epicycle::nufft::gpu {

/// The transforms of a ragged batch whose keys fit in 32 bits together. Keys start again after
/// them.
std::int64_t transforms_per_sort(const Keys& keys);

/// By key, into `sorted`.
template <class T, int D>
Census sort_points(Call& call, const Keys& keys, const Coordinates& points, const Partition& sets,
                   SortedPoint<T, D>* sorted);

}  // namespace epicycle::nufft::gpu
