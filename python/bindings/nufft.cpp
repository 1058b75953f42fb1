#include "epicycle/nufft.hpp"

#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "views.hpp"

namespace epicycle::bindings {
namespace {

using namespace nb::literals;
using namespace nufft;

Points points_of(const Readable& coordinates, const Input<std::int64_t>& offsets) {
  return coordinates.is_valid() ? Points{coordinates_of(coordinates), view(offsets)} : Points{};
}

template <class T>
Values<T> values_of(const Readable& array) {
  if (holds<T>(array)) return view_of<const T>(array);
  return view_of<const std::complex<T>>(array);
}

template <class T>
void bind_precision(nb::module_& m, const char* plan_name, const char* spreader_name) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<nufft::Plan<T>>(m, plan_name)
      .def(
          "__init__",
          [](nufft::Plan<T>* self, int type, const Shape& modes, double eps, int sign, Order order,
             const Execution& execution, const Readable& x, const Input<std::int64_t>& offsets,
             const Readable& s, const Input<std::int64_t>& target_offsets) {
            using Plan = nufft::Plan<T>;
            const nufft::Options options{eps, sign, order, execution};
            Plan plan = type == 1   ? Plan::type1(modes, options)
                        : type == 2 ? Plan::type2(modes, options)
                                    : Plan::type3(static_cast<int>(modes.size()), options);
            if (x.is_valid()) {
              const nb::gil_scoped_release released;
              plan.set_points(points_of(x, offsets), points_of(s, target_offsets));
            }
            new (self) Plan(std::move(plan));
          },
          "type"_a, "modes"_a, "eps"_a, "sign"_a, "order"_a, "execution"_a, "x"_a.none(),
          "offsets"_a.none(), "s"_a.none(), "target_offsets"_a.none())
      .def(
          "apply",
          [](const nufft::Plan<T>& plan, const Readable& in, const Writable& out, bool adjoint) {
            const auto target = view_of<std::complex<T>>(out);
            adjoint ? plan.adjoint(values_of<T>(in), target)
                    : plan.execute(values_of<T>(in), target);
          },
          unlocked);
  m.def(
      spreader_name,
      [](const Shape& grid, double eps, const Execution& execution, const Readable& x,
         const Input<std::int64_t>& offsets, const Readable& in, const Writable& out, bool spread) {
        const auto window = nufft::Window::for_tolerance(eps, static_cast<int>(grid.size()));
        const Spreader<T> spreader(grid, window, points_of(x, offsets), Order::fft, execution);
        const auto target = view_of<std::complex<T>>(out);
        spread ? spreader.spread(values_of<T>(in), target)
               : spreader.interpolate(values_of<T>(in), target);
      },
      "grid"_a, "eps"_a, "execution"_a, "x"_a, "offsets"_a.none(), "values"_a, "out"_a, "spread"_a,
      unlocked);
}

}  // namespace

void bind_nufft(nb::module_& m) {
  nb::enum_<Order>(m, "Order").value("centred", Order::centred).value("fft", Order::fft);
  bind_precision<float>(m, "Nufft32", "spread32");
  bind_precision<double>(m, "Nufft64", "spread64");
  m.def("window_values", [](const Input<double>& distances, double eps, int dimensions) {
    const auto window = nufft::Window::for_tolerance(eps, dimensions);
    std::vector<double> values;
    for (const double d : view(distances))
      values.push_back(2 * std::abs(d) > window.width ? 0 : window.value(d));
    return to_numpy(std::move(values));
  });
}

}  // namespace epicycle::bindings
