#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>

namespace epicycle::bindings {

namespace nb = nanobind;

template <class T>
using Flat = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// The arrays end to end, in allocate(total). For a survey's hundred thousand short arrays, NumPy's
/// single thread would take a good share of the time that a GPU needs to search them.
///
/// Writes each array's length, or -1 if it is not a contiguous 1-D array of float64. Returns None
/// if any is not.
nb::object concatenate(const nb::list& arrays, const Flat<std::int64_t>& lengths,
                       const nb::callable& allocate);

}  // namespace epicycle::bindings
