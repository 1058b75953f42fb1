// The public face: checks the arguments, moves arrays to the device, and cuts a batch into groups.
#include "epicycle/nufft.hpp"

#include <algorithm>

#include "nufft/maps.hpp"
#include "nufft/pointwise.hpp"
#include "runtime/each.hpp"
#include "runtime/require.hpp"

namespace epicycle::nufft {
namespace {

constexpr const char* kCaller = "nufft";
constexpr double kSecondsPerPoint = 15e-9;
constexpr double kSecondsPerCell = 4e-9;

/// The grids that are worked on together: enough to fill a GPU, or to stay in a core's cache.
constexpr std::int64_t kGpuGroupBytes = 1 << 29;
constexpr std::int64_t kCpuGroupBytes = 1 << 18;
/// Up to here each thread takes whole groups. Small grids go a vector's worth at a time.
constexpr std::int64_t kSmallGridBytes = 1 << 18;
constexpr std::int64_t kWidestVector = 16;

template <class Variant>
int gpu_of(const Variant& array) {
  return std::visit([](auto view) { return view.gpu; }, array);
}

template <class Variant>
std::int64_t size_of(const Variant& array) {
  return std::visit([](auto view) { return view.size; }, array);
}

Extents extents_of(const Shape& shape, const char* name) {
  require(!shape.empty() && shape.size() <= kMostDimensions, kCaller,
          ": there must be 1 to 3 dimensions, not ", shape.size());
  Extents extents{.dimensions = static_cast<int>(shape.size())};
  double count = 1;
  for (int axis = 0; axis < extents.dimensions; ++axis) {
    require(shape[axis] >= 1, kCaller, ": each axis needs at least 1 of the ", name, ", not ",
            shape[axis]);
    count *= static_cast<double>(shape[axis]);
    extents.size[axis] = static_cast<int>(std::min(shape[axis], kMostIndices));
  }
  require(count <= kMostIndices, kCaller, ": ", count, " ", name,
          " are too many; the limit is 2^31 cells of grid");
  return extents;
}

Partition partition_of(const Points& points, int dimensions) {
  const std::int64_t numbers = size_of(points.coordinates);
  require(numbers % dimensions == 0, kCaller, ": ", numbers,
          " coordinates are not whole points in ", dimensions, " dimensions");
  Partition sets{numbers / dimensions, {points.offsets.begin(), points.offsets.end()}};
  require(sets.points <= kMostIndices, kCaller, ": ", sets.points,
          " points are too many; the limit is 2^31");
  require(!sets.ragged() || (sets.offsets.front() == 0 && sets.offsets.back() == sets.points &&
                             std::ranges::is_sorted(sets.offsets)),
          kCaller, ": offsets must rise from 0 to ", sets.points, ", the number of points");
  return sets;
}

Coordinates coordinates_of(Call& call, const Points& points, int dimensions) {
  return std::visit(
      [&]<class Real>(View<const Real> view) {
        const auto kind =
            sizeof(Real) == sizeof(float) ? Coordinates::Kind::float32 : Coordinates::Kind::float64;
        return Coordinates{call.in(view), kind, points.in_cycles, dimensions,
                           view.size / dimensions};
      },
      points.coordinates);
}

/// How many transforms the arrays hold, given the sizes of one or of a ragged batch.
std::int64_t batch_size(std::int64_t in, std::int64_t in_each, std::int64_t out,
                        std::int64_t out_each, bool ragged) {
  const std::int64_t count = ragged         ? 1
                             : in_each > 0  ? in / in_each
                             : out_each > 0 ? out / out_each
                                            : 0;
  require(in == count * in_each, kCaller, ": the input must have ", ragged ? "" : "a multiple of ",
          in_each, " values, not ", in);
  require(out == count * out_each, kCaller, ": the output must have ", count * out_each,
          " values, not ", out);
  return count;
}

template <class T>
void apply_map(const Map<T>& map, const Values<T>& in, View<std::complex<T>> out, bool outward,
               int sign, const Execution& execution) {
  const Partition& sets = map.partition;
  const auto first_in = [&](std::int64_t t) {
    return outward ? sets.first_value(t) : map.first_result(t);
  };
  const auto first_out = [&](std::int64_t t) {
    return outward ? map.first_result(t) : sets.first_value(t);
  };
  const std::int64_t count = sets.sets() * batch_size(size_of(in), first_in(sets.sets()), out.size,
                                                      first_out(sets.sets()), sets.ragged());
  std::visit([&](auto view) { require_apart(kCaller, view, out); }, in);
  if (out.size == 0) return;

  const std::int64_t cells = map.working_cells();
  Call call(kCaller, map.gpu, execution,
            kSecondsPerPoint * sets.first_value(count) + kSecondsPerCell * cells * count);
  Memory<Complex<T>> widened;
  if (const auto* real = std::get_if<View<const T>>(&in)) {
    widened = call.allocate<Complex<T>>(real->size);
    each(call, real->size, Convert<T, T>{call.in(*real), widened.get()});
  }
  const Complex<T>* source = in.index() == 0 ? call.in(std::get<0>(in)) : widened.get();
  Complex<T>* target = call.out(out);

  const std::int64_t bytes = cells * sizeof(Complex<T>);
  const bool small = !call.on_gpu() && bytes <= kSmallGridBytes;
  const std::int64_t group =
      small ? round_up(kCpuGroupBytes / bytes, kWidestVector)
            : std::max<std::int64_t>(1, call.on_gpu() ? kGpuGroupBytes / bytes : 1);
  const auto run_group = [&](std::int64_t index) {
    const Range range{index * group, std::min(count, (index + 1) * group)};
    const Complex<T>* from = source + first_in(range.begin);
    Complex<T>* to = target + first_out(range.begin);
    outward ? map.outward(call, from, to, range, sign) : map.inward(call, from, to, range, sign);
    call.crew().checkpoint();
  };
  if (small) {
    call.crew().for_each(ceil_div(count, group), run_group);
  } else {
    for (std::int64_t index = 0; index * group < count; ++index) run_group(index);
  }
  call.finish();
}

/// So that a one-shot call runs on the GPU that holds any of its arrays.
Options near(Options options, std::initializer_list<int> arrays) {
  const int gpu = gpu_for(kCaller, options.execution.device, arrays);
  if (gpu != kHost) options.execution.device = {Device::Kind::cuda, gpu};
  return options;
}

}  // namespace

template <class T>
Plan<T>::Plan(int type, Shape modes, Options options)
    : type_(type), modes_(std::move(modes)), options_(std::move(options)) {
  extents_of(modes_, "modes");
  require(options_.eps >= kSmallestEps<T> && options_.eps < 1, kCaller, ": in complex",
          16 * sizeof(T), ", eps must be from ", kSmallestEps<T>, " to below 1, not ",
          options_.eps);
  require(std::abs(options_.sign) <= 1, kCaller, ": the sign must be +1 or -1, not ",
          options_.sign);
  if (options_.sign == 0) options_.sign = type == 2 ? -1 : 1;
}

template <class T>
Plan<T> Plan<T>::type1(const Shape& modes, const Options& options) {
  return {1, modes, options};
}

template <class T>
Plan<T> Plan<T>::type2(const Shape& modes, const Options& options) {
  return {2, modes, options};
}

template <class T>
Plan<T> Plan<T>::type3(int dimensions, const Options& options) {
  require(dimensions >= 1 && dimensions <= kMostDimensions, kCaller,
          ": there must be 1 to 3 dimensions, not ", dimensions);
  return {3, Shape(dimensions, 1), options};
}

template <class T>
void Plan<T>::set_points(const Points& points, const Points& targets) {
  const Extents modes = extents_of(modes_, "modes");
  const Partition sets = partition_of(points, modes.dimensions);
  const Partition target_sets = partition_of(targets, modes.dimensions);
  require(type_ == 3 || target_sets.points == 0, kCaller, ": only type 3 has targets");
  require(type_ != 3 || sets.offsets.size() == target_sets.offsets.size(), kCaller,
          ": a ragged type 3 needs as many offsets for its targets as for its points");
  require(type_ != 3 || !(points.in_cycles || targets.in_cycles), kCaller,
          ": type 3 has no period to count cycles of");

  const int gpu = gpu_for(kCaller, options_.execution.device,
                          {gpu_of(points.coordinates), gpu_of(targets.coordinates)});
  Call call(kCaller, gpu, options_.execution,
            kSecondsPerPoint * (sets.points + target_sets.points + modes.size[0]));
  const Coordinates x = coordinates_of(call, points, modes.dimensions);
  if (type_ == 3) {
    map_ = std::make_shared<Scattered<T>>(
        call, options_.eps, x, sets, coordinates_of(call, targets, modes.dimensions), target_sets);
  } else {
    map_ = std::make_shared<Fourier<T>>(call, modes, options_.order, options_.eps, x, sets);
  }
  call.finish();
}

template <class T>
void Plan<T>::apply(const Values<T>& in, View<std::complex<T>> out, bool adjoint) const {
  require(map_ != nullptr, kCaller, ": the plan has no points yet; call set_points");
  const bool inward = type_ == 2;
  apply_map<T>(*map_, in, out, inward == adjoint, inward ? -options_.sign : options_.sign,
               options_.execution);
}

template <class T>
void Plan<T>::execute(const Values<T>& in, View<std::complex<T>> out) const {
  apply(in, out, false);
}

template <class T>
void Plan<T>::adjoint(const Values<T>& in, View<std::complex<T>> out) const {
  apply(in, out, true);
}

Window Window::for_tolerance(double eps, int dimensions) {
  constexpr double kHalf = 0.5;
  require(eps >= kSmallestEps<double> && eps < 1, kCaller, ": eps must be from ",
          kSmallestEps<double>, " to below 1, not ", eps);
  int width = kNarrowest;
  while (width < kWidest<double> && expected_error(width, kHalf, dimensions, false) > 2 * eps)
    width += 2;
  return {width, KaiserBessel(width, kHalf)};
}

template <class T>
Spreader<T>::Spreader(const Shape& grid, const Window& window, const Points& points, Order order,
                      const Execution& execution)
    : execution_(execution) {
  require(
      window.value && window.width >= 2 && window.width <= kWidest<double> && window.width % 2 == 0,
      kCaller, ": a window needs values, and an even width from 2 to 16, not ", window.width);
  Grid cells{extents_of(grid, "cells")};
  for (int axis = 0; order == Order::centred && axis < cells.dimensions; ++axis)
    cells.origin[axis] = cells.size[axis] / 2;
  const Partition sets = partition_of(points, cells.dimensions);
  const Window built{std::max(window.width, kNarrowest), [&](double distance) {
                       return 2 * std::abs(distance) < window.width ? window.value(distance) : 0;
                     }};
  Call call(kCaller, gpu_for(kCaller, execution.device, {gpu_of(points.coordinates)}), execution,
            kSecondsPerPoint * sets.points);
  map_ = std::make_shared<Spreading<T>>(call, cells, built, kSmallestEps<T>,
                                        coordinates_of(call, points, cells.dimensions), sets);
  call.finish();
}

template <class T>
void Spreader<T>::spread(const Values<T>& strengths, View<std::complex<T>> grid) const {
  apply_map<T>(*map_, strengths, grid, true, 1, execution_);
}

template <class T>
void Spreader<T>::interpolate(const Values<T>& grid, View<std::complex<T>> values) const {
  apply_map<T>(*map_, grid, values, false, 1, execution_);
}

template <class T>
void type1(const Points& x, const Values<T>& c, const Shape& modes, View<std::complex<T>> f,
           const Options& options) {
  auto plan = Plan<T>::type1(modes, near(options, {gpu_of(x.coordinates), gpu_of(c), f.gpu}));
  plan.set_points(x);
  plan.execute(c, f);
}

template <class T>
void type2(const Points& x, const Values<T>& f, const Shape& modes, View<std::complex<T>> c,
           const Options& options) {
  auto plan = Plan<T>::type2(modes, near(options, {gpu_of(x.coordinates), gpu_of(f), c.gpu}));
  plan.set_points(x);
  plan.execute(f, c);
}

template <class T>
void type3(int dimensions, const Points& x, const Values<T>& c, const Points& s,
           View<std::complex<T>> f, const Options& options) {
  auto plan = Plan<T>::type3(
      dimensions, near(options, {gpu_of(x.coordinates), gpu_of(s.coordinates), gpu_of(c), f.gpu}));
  plan.set_points(x, s);
  plan.execute(c, f);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define EPICYCLE_INSTANTIATE(T)                                                                \
  template class Plan<T>;                                                                      \
  template class Spreader<T>;                                                                  \
  template void type1<T>(const Points&, const Values<T>&, const Shape&, View<std::complex<T>>, \
                         const Options&);                                                      \
  template void type2<T>(const Points&, const Values<T>&, const Shape&, View<std::complex<T>>, \
                         const Options&);                                                      \
  template void type3<T>(int, const Points&, const Values<T>&, const Points&,                  \
                         View<std::complex<T>>, const Options&);
// NOLINTEND(bugprone-macro-parentheses)
EPICYCLE_INSTANTIATE(float)
EPICYCLE_INSTANTIATE(double)

}  // namespace epicycle::nufft
