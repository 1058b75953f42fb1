// Python's arrays as the operators' views. The package has checked their shapes and packed them.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>

#include <variant>

#include "epicycle/view.hpp"
#include "runtime/require.hpp"

namespace epicycle::bindings {

namespace nb = nanobind;

using Readable = nb::ndarray<nb::ro>;
using Writable = nb::ndarray<>;

/// NumPy's letter for each of DLPack's kinds of number.
inline constexpr std::string_view kKindsByCode = "iuf??cb";

template <class T, class Array>
bool holds(const Array& array) {
  return array.dtype() == nb::dtype<std::remove_const_t<T>>();
}

/// Valid while the array lives.
template <class T, class Array>
View<T> view_of(const Array& array) {
  std::int64_t packed = 1;
  for (std::size_t axis = array.ndim(); axis-- > 0;
       packed *= static_cast<std::int64_t>(array.shape(axis))) {
    require(array.shape(axis) <= 1 || array.size() == 0 || array.stride(axis) == packed,
            "out must be C-contiguous");
  }
  require(holds<T>(array), "an array is not of the type that the others call for");
  const int gpu = array.device_type() == nb::device::cuda::value ? array.device_id() : kHost;
  return {static_cast<T*>(array.data()), static_cast<std::int64_t>(array.size()), gpu};
}

inline std::variant<View<const double>, View<const float>> coordinates_of(const Readable& array) {
  if (holds<float>(array)) return view_of<const float>(array);
  return view_of<const double>(array);
}

/// Calls use(float{}) or use(double{}), by the precision of a real or complex array.
template <class Array, class Use>
void in_precision_of(const Array& array, Use use) {
  const nb::gil_scoped_release unlocked;
  holds<float>(array) || holds<std::complex<float>>(array) ? use(float{}) : use(double{});
}

void bind_fft(nb::module_& m);
void bind_nufft(nb::module_& m);
void bind_imaging(nb::module_& m);
void bind_elementwise(nb::module_& m);

}  // namespace epicycle::bindings
