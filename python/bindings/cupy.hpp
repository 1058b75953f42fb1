// Quick ways to CuPy's arrays and streams, for calls that must cost only microseconds.
#pragma once

#include <algorithm>

#include "epicycle/elementwise.hpp"
#include "runtime/require.hpp"
#include "views.hpp"

namespace epicycle::bindings {

using elementwise::Array;
using elementwise::DType;
using elementwise::Shape;

/// From NumPy's letter for the kind of number.
inline DType dtype_for(char kind, int bytes) {
  constexpr std::string_view kKinds = "biiiiuuuufffcc";
  for (std::size_t code = 0; code < kKinds.size(); ++code) {
    if (kKinds[code] == kind && size_of(static_cast<DType>(code)) == bytes)
      return static_cast<DType>(code);
  }
  throw nb::type_error("a kernel takes bool, integer, float16 to float64 and complex arrays");
}

/// Looked up by the same interned string each time.
template <std::size_t Size>
struct Name {
  char text[Size];
  constexpr Name(const char (&given)[Size]) { std::copy_n(given, Size, text); }
};

template <Name Which>
nb::object attribute(nb::handle object) {
  static PyObject* const name = PyUnicode_InternFromString(Which.text);
  return nb::getattr(object, name);
}

/// CuPy's arrays are read by their attributes, which takes a fraction of the time of DLPack.
struct Cupy {
  /// From the package's `cupy_hooks`. They last as long as the process.
  explicit Cupy(const nb::tuple& hooks)
      : array_type(hooks[0]), current_stream(hooks[1]), current_device(hooks[2]) {
    for (const nb::handle dtype : hooks[3]) dtypes.push_back(dtype);
  }

  /// Empty until a call has met one of its arrays.
  static std::optional<Cupy>& known() {
    static std::optional<Cupy> cupy;
    return cupy;
  }

  static int gpu_of(nb::handle array) {
    return nb::cast<int>(attribute<"device_id">(attribute<"data">(array)));
  }

  static void* address_in(nb::handle holder) {
    return PyLong_AsVoidPtr(attribute<"ptr">(holder).ptr());
  }

  static Shape numbers_in(nb::handle tuple) {
    Shape numbers(PyTuple_Size(tuple.ptr()));
    for (Py_ssize_t k = 0; k < std::ssize(numbers); ++k)
      numbers[k] = PyLong_AsLongLong(PyTuple_GetItem(tuple.ptr(), k));
    return numbers;
  }

  [[nodiscard]] DType dtype_of(nb::handle dtype) const {
    const auto listed = std::ranges::find(dtypes, dtype.ptr(), &nb::handle::ptr);
    if (listed != dtypes.end()) return static_cast<DType>(listed - dtypes.begin());
    return dtype_for(nb::cast<char>(attribute<"kind">(dtype)),
                     nb::cast<int>(attribute<"itemsize">(dtype)));
  }

  [[nodiscard]] Array array_of(nb::handle array) const {
    const nb::object memory = attribute<"data">(array);
    Array found{address_in(memory), dtype_of(attribute<"dtype">(array)),
                numbers_in(attribute<"shape">(array)), numbers_in(attribute<"strides">(array)),
                nb::cast<int>(attribute<"device_id">(memory))};
    const int bytes = size_of(found.dtype);
    for (std::int64_t& stride : found.strides) {
      require(stride % bytes == 0, "an array's strides must be whole elements");
      stride /= bytes;
    }
    return found;
  }

  /// On the current device.
  [[nodiscard]] nb::object empty(DType dtype, const Shape& shape) const {
    const auto sizes = nb::steal(PyTuple_New(std::ssize(shape)));
    for (Py_ssize_t k = 0; k < std::ssize(shape); ++k)
      PyTuple_SetItem(sizes.ptr(), k, PyLong_FromLongLong(shape[k]));
    return array_type(sizes, dtypes[static_cast<int>(dtype)]);
  }

  nb::handle array_type;
  nb::handle current_stream;
  nb::handle current_device;
  std::vector<nb::handle> dtypes;
};

}  // namespace epicycle::bindings
