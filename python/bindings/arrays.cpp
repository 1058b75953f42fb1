#include "arrays.hpp"

#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "runtime/gpu_array.hpp"
#include "runtime/require.hpp"
#include "views.hpp"

namespace epicycle::bindings {
namespace {

using namespace nb::literals;
using OnGpu = nb::ndarray<nb::ro, nb::ndim<1>, nb::device::cuda>;

template <class Array>
void keep(HeldCurves& held, const Array& array) {
  if (array.is_valid()) held.arrays.emplace_back(array);
}

HeldCurves host_curves(const Input<std::int64_t>& offsets, const Input<double>& time,
                       const Input<double>& value, const Input<double>& error,
                       const Input<std::int32_t>& band) {
  HeldCurves held{{view(offsets), view(time), view(value), view(error), view(band)}, {}, {}};
  keep(held, offsets);
  for (const auto* column : {&time, &value, &error}) keep(held, *column);
  keep(held, band);
  return held;
}

Element element_of(const OnGpu& array, const char* name) {
  constexpr std::pair<nb::dlpack::dtype, Element> kKnown[] = {
      {nb::dtype<float>(), Element::float32},      {nb::dtype<double>(), Element::float64},
      {nb::dtype<std::int8_t>(), Element::int8},   {nb::dtype<std::uint8_t>(), Element::uint8},
      {nb::dtype<std::int16_t>(), Element::int16}, {nb::dtype<std::int32_t>(), Element::int32},
      {nb::dtype<std::int64_t>(), Element::int64}};
  for (const auto& [dtype, element] : kKnown) {
    if (array.dtype() == dtype) return element;
  }
  throw std::invalid_argument(
      describe("Curves: ", name, " on a GPU must be float32, float64 or signed integers"));
}

/// The array itself if it is packed and of type T, or else a copy that is.
template <class T>
std::span<const T> gpu_column(HeldCurves& held, const OnGpu& array, const char* name) {
  if (!array.is_valid()) return {};
  const int gpu = held.curves.gpu;
  require(array.device_id() == gpu, "Curves: the times are on cuda:", gpu, " but the ", name,
          " on cuda:", array.device_id());
  keep(held, array);
  if (array.dtype() == nb::dtype<T>() && array.stride(0) == 1)
    return {static_cast<const T*>(array.data()), array.size()};
  const GpuColumn column{gpu, array.data(), element_of(array, name),
                         static_cast<std::int64_t>(array.size()), array.stride(0)};
  require(std::is_floating_point_v<T> || column.element > Element::float64,
          "Curves: bands on a GPU must be integers");
  return {static_cast<const T*>(held.copies.emplace_back(converted_on_gpu<T>(column)).get()),
          array.size()};
}

HeldCurves gpu_curves(const Input<std::int64_t>& offsets, const OnGpu& time, const OnGpu& value,
                      const OnGpu& error, const OnGpu& band) {
  HeldCurves held;
  keep(held, offsets);
  held.curves.gpu = time.device_id();
  held.curves.offsets = view(offsets);
  held.curves.time = gpu_column<double>(held, time, "times");
  held.curves.value = gpu_column<double>(held, value, "values");
  held.curves.error = gpu_column<double>(held, error, "errors");
  held.curves.band = gpu_column<std::int32_t>(held, band, "bands");
  return held;
}

/// Calls fill(out) with new memory on a GPU, and returns that as an array of `library`. `kind` is
/// NumPy's letter for the kind of number.
nb::object filled_on_gpu(int gpu, const std::vector<std::size_t>& shape, int value_bytes, char kind,
                         std::string_view library, const nb::callable& fill) {
  std::size_t bytes = value_bytes;
  for (const std::size_t extent : shape) bytes *= extent;
  auto* memory = new std::shared_ptr<void>(allocate_on_gpu(gpu, bytes));
  const nb::capsule owner(memory,
                          [](void* p) noexcept { delete static_cast<std::shared_ptr<void>*>(p); });
  const std::size_t code = kKindsByCode.find(kind);
  const nb::dlpack::dtype dtype{static_cast<std::uint8_t>(code),
                                static_cast<std::uint8_t>(8 * value_bytes), 1};
  const auto as = [&]<class... Library>(Library... /*library*/) -> nb::object {
    return nb::ndarray<Library...>(memory->get(), shape.size(), shape.data(), owner, nullptr, dtype,
                                   nb::device::cuda::value, gpu)
        .cast();
  };
  fill(as());
  if (library == "torch") return as(nb::pytorch{});
  return library == "jax" ? as(nb::jax{}) : as(nb::cupy{});
}

}  // namespace

Frequencies frequencies_of(const HeldFrequencies& held) {
  if (const auto* list = std::get_if<Input<double>>(&held)) return view(*list);
  if (const auto* lists = std::get_if<Input<double, 2>>(&held)) {
    return ListPerCurve{view(*lists), static_cast<std::int64_t>(lists->shape(1))};
  }
  if (const auto* grid = std::get_if<Grid>(&held)) return *grid;
  return std::get<AutoGrid>(held);
}

Output output_of(const nb::ndarray<>& array) {
  const auto of = [](auto view) { return Output{std::span(view.data, view.size), view.gpu}; };
  if (holds<float>(array)) return of(view_of<float>(array));
  require(holds<double>(array), "periodogram: out must be float32 or float64");
  return of(view_of<double>(array));
}

void bind_arrays(nb::module_& m) {
  nb::class_<HeldCurves>(m, "Curves")
      .def_static("on_host", host_curves, "offsets"_a, "time"_a, "value"_a, "error"_a.none(),
                  "band"_a.none())
      .def_static("on_gpu", gpu_curves, "offsets"_a, "time"_a, "value"_a, "error"_a.none(),
                  "band"_a.none())
      .def("set_scale", [](HeldCurves& held, bool magnitudes) {
        held.curves.scale = magnitudes ? Scale::magnitudes : Scale::flux;
      });
  m.def("filled_on_gpu", filled_on_gpu);
}

}  // namespace epicycle::bindings
