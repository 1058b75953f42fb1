// Arrays in and out, on the host and on GPUs.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "epicycle/epicycle.hpp"

namespace epicycle::bindings {

namespace nb = nanobind;

template <class T, int Dimensions = 1>
using Input = nb::ndarray<const T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

template <class T, class... Constraints>
std::span<const T> view(const nb::ndarray<const T, Constraints...>& array) {
  return array.is_valid() ? std::span(array.data(), array.size()) : std::span<const T>{};
}

/// Curves, with whatever they view kept alive.
struct HeldCurves {
  Curves curves;
  std::vector<nb::ndarray<nb::ro>> arrays;
  std::vector<std::shared_ptr<void>> copies;
};

using HeldFrequencies = std::variant<AutoGrid, Grid, Input<double>, Input<double, 2>>;

Frequencies frequencies_of(const HeldFrequencies& held);

/// Throws unless it is a packed array of float32 or float64.
Output output_of(const nb::ndarray<>& array);

template <class T>
nb::object to_numpy(std::vector<T> values) {
  auto* owned = new std::vector<T>(std::move(values));
  const nb::capsule owner(owned, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  using Element = std::conditional_t<std::is_enum_v<T>, std::uint8_t, T>;
  return nb::ndarray<nb::numpy, Element>(owned->data(), {owned->size()}, owner).cast();
}

void bind_arrays(nb::module_& m);

}  // namespace epicycle::bindings
