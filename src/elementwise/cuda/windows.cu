#include "elementwise/windows/formulas.hpp"
#include "runtime/cuda/each.cuh"

namespace epicycle::windows {
namespace {

constexpr int kThreads = 256;
constexpr int kPointsEach = 8;

template <class Shape, class T>
__global__ __launch_bounds__(kThreads) void fill_kernel(const Shape shape, const Fill<T> fill) {
  const std::int64_t first = std::int64_t{blockIdx.x} * (kThreads * kPointsEach) + threadIdx.x;
  const auto start = static_cast<double>(first);
#pragma unroll
  for (int ahead = 0; ahead < kThreads * kPointsEach; ahead += kThreads) {
    if (first + ahead < fill.count)
      fill.put(first + ahead, shape.template at<T>(fill.distance_of(start + ahead)));
  }
}

template <class Shape, class T>
void launch(Call& call, const Shape& shape, const Fill<T>& fill) {
  fill_kernel<<<ceil_div(fill.count, kThreads * kPointsEach), kThreads, 0, stream_of(call)>>>(shape,
                                                                                              fill);
}

}  // namespace

template <class T>
void fill_on_gpu(Call& call, const Formula& formula, const Fill<T>& fill) {
  std::visit([&](const auto& shape) { launch(call, shape, fill); }, formula);
}

template void fill_on_gpu(Call&, const Formula&, const Fill<float>&);
template void fill_on_gpu(Call&, const Formula&, const Fill<double>&);

}  // namespace epicycle::windows

namespace epicycle {

template void each_on_gpu(Call&, std::int64_t, const windows::ChebyshevSpectrum&);
template void each_on_gpu(Call&, std::int64_t, const windows::RunningKaiser<float>&);
template void each_on_gpu(Call&, std::int64_t, const windows::RunningKaiser<double>&);

}  // namespace epicycle
