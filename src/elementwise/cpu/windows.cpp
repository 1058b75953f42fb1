// A window's formula, with a point in each lane.
#include <algorithm>

#include "elementwise/windows/formulas.hpp"
#include "runtime/cpu/simd.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

constexpr std::int64_t kPerTask = 1 << 17;
constexpr int kRun = 256;  // Points that are evaluated, and then written.

template <class Shape, class T>
void fill_run(const Shape shape, const windows::Fill<T> fill, std::int64_t first, int count) {
  using V = Vector<double>;
  double values[kRun];
  values[0] = 0;  // The compiler cannot see that a run is never empty.
  const V last = splat<V>(static_cast<double>(fill.count - 1));
  V j = static_cast<double>(first) + lane_numbers<double>();
  for (int k = 0; k < count; k += kLanes<double>, j += kLanes<double>) {
    store(values + k, shape.template at<V>(fill.distance_of(smaller(j, last))));
  }
  fill.put(first, static_cast<T>(values[0]));  // Only the first point's image can be missing.
  std::copy_n(values, count, fill.out.data + first);
  if (fill.mirror >= 0)
    std::reverse_copy(values + 1, values + count, fill.out.data + fill.mirror - first - count + 1);
}

}  // namespace

template <class T>
void exported_fill(Call& call, const windows::Formula& formula, const windows::Fill<T>& fill) {
  call.crew().for_each(ceil_div(fill.count, kPerTask), [&](std::int64_t task) {
    const std::int64_t end = std::min(fill.count, (task + 1) * kPerTask);
    for (std::int64_t first = task * kPerTask; first < end; first += kRun) {
      const auto count = static_cast<int>(std::min<std::int64_t>(kRun, end - first));
      std::visit([&](const auto& shape) { fill_run(shape, fill, first, count); }, formula);
    }
  });
}

template void exported_fill(Call&, const windows::Formula&, const windows::Fill<float>&);
template void exported_fill(Call&, const windows::Formula&, const windows::Fill<double>&);

}  // namespace epicycle::EPICYCLE_ISA
