// Joins a list of arrays. For a survey's hundred thousand short arrays, NumPy's single thread would
// take a good share of the time that a GPU needs to search them.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <cstdint>

namespace epicycle::bindings {

namespace nb = nanobind;

template <class T>
using Flat = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

/// Writes each array's length, or -1 if it is not a contiguous 1-D array of float64.
void lengths(const nb::list& arrays, const Flat<std::int64_t>& out);

/// The arrays must be those that lengths() accepts.
void concatenate(const nb::list& arrays, const Flat<double>& out);

}  // namespace epicycle::bindings
