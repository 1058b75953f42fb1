#include <algorithm>
#include <array>
#include <numeric>

#include "nufft/maps.hpp"
#include "nufft/pointwise.hpp"
#include "runtime/each.hpp"
#include "runtime/require.hpp"

namespace epicycle::nufft {
namespace {

constexpr double kLargestPhase = 1e15;

struct Interval {
  double centre = 0;
  double reach = 0;  ///< Half its width.
};

using Box = std::array<Interval, kMostDimensions>;

Bounds bounds_of(Call& call, const Coordinates& points) {
  if constexpr (kWithCuda) {
    if (call.on_gpu()) return bounds_on_gpu(call, points);
  }
  constexpr std::int64_t kPerTask = 1 << 16;
  std::vector<Bounds> parts(ceil_div(points.count, kPerTask));
  call.crew().for_each(std::ssize(parts), [&](std::int64_t task) {
    Bounds bounds;
    for (std::int64_t i = task * kPerTask; i < std::min(points.count, (task + 1) * kPerTask); ++i) {
      bounds = bounds + Bounds::of(points, i);
    }
    parts[task] = bounds;
  });
  return std::accumulate(parts.begin(), parts.end(), Bounds{});
}

Box box_of(Call& call, const Coordinates& points, const char* name) {
  Box box{};
  if (points.count == 0) return box;
  const Bounds bounds = bounds_of(call, points);
  for (int axis = 0; axis < points.dimensions; ++axis) {
    const double low = bounds.low[axis];
    const double high = bounds.high[axis];
    require(high < kInfinity, call.caller(), ": a ", name, "'s coordinate is NaN or infinite");
    // A centre that is nearly 0 is not worth a phase factor for every point.
    const double centre = std::abs(low + high) < 0.02 * (high - low) ? 0 : low / 2 + high / 2;
    box[axis] = {centre, std::max(high - centre, centre - low)};
  }
  return box;
}

/// At least x, with so few digits that its product with a grid's size is exact.
double shortened(double x) {
  constexpr int kBits = 20;
  int exponent = 0;
  const double fraction = std::frexp(x, &exponent);
  return std::ldexp(std::ceil(std::ldexp(fraction, kBits)), exponent - kBits);
}

/// The values times their points' factors, in `out`.
template <class T>
void modulate(Call& call, const Complex<T>* in, const Memory<Complex<T>>& factors, Complex<T>* out,
              const Partition& sets, Range range, int sign) {
  const std::int64_t first = sets.first_value(range.begin);
  const std::int64_t count = sets.first_value(range.end) - first;
  each(call, count,
       Modulate<T>{in, factors.get() + (sets.ragged() ? first : 0), out, sets.points,
                   static_cast<T>(sign)});
}

template <class T>
Memory<Complex<T>> room_for(Call& call, const Partition& sets, Range range) {
  return call.allocate<Complex<T>>(sets.first_value(range.end) - sets.first_value(range.begin));
}

}  // namespace

// With x = X + x' and s = S + s', the phase s·x is S·x' + s'·x' + (s'·X + S·X).
template <class T>
Scattered<T>::Scattered(Call& call, double eps, const Coordinates& points,
                        const Partition& point_sets, const Coordinates& targets,
                        const Partition& target_sets)
    : Map<T>(call.gpu(), point_sets) {
  const int dimensions = points.dimensions;
  const Box x = box_of(call, points, "point");
  const Box s = box_of(call, targets, "target");
  Demand demand{.dimensions = dimensions,
                .points = static_cast<double>(points.count) /
                          static_cast<double>(std::max<std::int64_t>(point_sets.sets(), 1)),
                .eps = eps / std::numbers::sqrt2,
                .single = std::is_same_v<T, float>,
                .on_gpu = call.on_gpu(),
                .of_type3 = true};
  for (int axis = 0; axis < dimensions; ++axis) {
    demand.modes[axis] = std::max(1.0, 4 * x[axis].reach * s[axis].reach / kTau);
    const double phase =
        (std::abs(x[axis].centre) + x[axis].reach) * (std::abs(s[axis].centre) + s[axis].reach);
    require(phase <= kLargestPhase, call.caller(), ": a point times a target reaches ", phase,
            " radians, and the limit is ", kLargestPhase);
  }
  const Design design = design_for(demand);
  Grid grid = checked_grid(call, dimensions, design.cells, sizeof(Complex<T>));

  Rescale<T> from{.points = points, .window = design.window()};
  Rescale<T> to{.points = targets, .deconvolve = true, .window = design.window()};
  for (int axis = 0; axis < dimensions; ++axis) {
    const double least = 2 * s[axis].reach / (kTau * design.kept_share);
    const double cells_per_unit = least > 0 ? least : 0.5 / std::max(x[axis].reach, 1.0);
    const double turns_per_unit = shortened(cells_per_unit / grid.size[axis]);
    grid.origin[axis] = grid.size[axis] / 2;
    from.centre[axis] = x[axis].centre;
    from.position_per_unit[axis] = {turns_per_unit, 0};
    from.phase_per_unit[axis] = kInverseTau * s[axis].centre;
    to.centre[axis] = s[axis].centre;
    to.position_per_unit[axis] = kInverseTau / (turns_per_unit * grid.size[axis]);
    to.phase_per_unit[axis] = kInverseTau * x[axis].centre;
    to.phase_at_centre += turns_in_product({s[axis].centre, 0}, to.phase_per_unit[axis]);
  }

  const auto positions = call.allocate<Turns>(std::max(points.count, targets.count) * dimensions);
  const auto rescaled = [&](Rescale<T>& side, const Memory<Complex<T>>& factors) {
    side.positions = positions.get();
    side.factors = factors.get();
    each(call, side.points.count, side);
    return Coordinates{positions.get(), Coordinates::Kind::turns, false, dimensions,
                       side.points.count};
  };
  if (std::ranges::any_of(s, &Interval::centre))
    point_factors_ = call.allocate<Complex<T>>(points.count);
  spreading_ =
      std::make_unique<Spreading<T>>(call, grid, Window{design.width, design.window()}, demand.eps,
                                     rescaled(from, point_factors_), point_sets);

  // The inner transform's error is magnified along with the outer targets.
  const double gain = std::max(1.0, 0.5 * KaiserBessel::contrast(design.width, design.kept_share));
  target_factors_ = call.allocate<Complex<T>>(targets.count);
  inner_ = std::make_unique<Fourier<T>>(call, grid, Order::centred,
                                        demand.eps / std::pow(gain, dimensions),
                                        rescaled(to, target_factors_), target_sets);
}

template <class T>
void Scattered<T>::outward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
                           int sign) const {
  const auto grids = call.allocate<Complex<T>>(spreading_->first_result(range.count()));
  if (point_factors_) {
    const auto turned = room_for<T>(call, this->partition, range);
    modulate(call, in, point_factors_, turned.get(), this->partition, range, sign);
    spreading_->outward(call, turned.get(), grids.get(), range, sign);
  } else {
    spreading_->outward(call, in, grids.get(), range, sign);
  }
  inner_->inward(call, grids.get(), out, range, -sign);
  modulate(call, out, target_factors_, out, inner_->partition, range, sign);
}

template <class T>
void Scattered<T>::inward(Call& call, const Complex<T>* in, Complex<T>* out, Range range,
                          int sign) const {
  const auto grids = call.allocate<Complex<T>>(spreading_->first_result(range.count()));
  const auto turned = room_for<T>(call, inner_->partition, range);
  modulate(call, in, target_factors_, turned.get(), inner_->partition, range, -sign);
  inner_->outward(call, turned.get(), grids.get(), range, -sign);
  spreading_->inward(call, grids.get(), out, range, sign);
  if (point_factors_) modulate(call, out, point_factors_, out, this->partition, range, -sign);
}

template class Scattered<float>;
template class Scattered<double>;

}  // namespace epicycle::nufft
