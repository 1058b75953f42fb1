// A kernel's call does as little in Python as it can, since it should cost a few microseconds.
#include "epicycle/elementwise.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "epicycle/windows.hpp"
#include "runtime/call.hpp"
#include "views.hpp"

namespace epicycle::bindings {
namespace {

using namespace elementwise;

/// From NumPy's letter for the kind of number.
DType dtype_for(char kind, int bytes) {
  constexpr std::string_view kKinds = "biiiiuuuufffcc";
  for (std::size_t code = 0; code < kKinds.size(); ++code) {
    if (kKinds[code] == kind && size_of(static_cast<DType>(code)) == bytes)
      return static_cast<DType>(code);
  }
  throw nb::type_error("a kernel takes bool, integer, float16 to float64 and complex arrays");
}

template <class Imported>
Array array_of(const Imported& array) {
  const nb::dlpack::dtype dtype = array.dtype();
  const bool on_gpu = array.device_type() == nb::device::cuda::value ||
                      array.device_type() == nb::device::cuda_managed::value;
  return {
      const_cast<void*>(static_cast<const void*>(array.data())),
      dtype_for(dtype.code < kKindsByCode.size() ? kKindsByCode[dtype.code] : '?', dtype.bits / 8),
      {array.shape_ptr(), array.shape_ptr() + array.ndim()},
      {array.stride_ptr(), array.stride_ptr() + array.ndim()},
      on_gpu ? array.device_id() : kHost};
}

/// Looked up by the same interned string each time.
template <std::size_t Size>
struct Name {
  char text[Size];
  constexpr Name(const char (&given)[Size]) {
    std::copy_n(given, Size, text);
  }  // NOLINT(*-explicit-constructor)
};

template <Name Which>
nb::object attribute(nb::handle object) {
  static PyObject* const name = PyUnicode_InternFromString(Which.text);
  return nb::getattr(object, name);
}

/// By its attributes, which takes a fraction of the time of DLPack.
Array array_of_cupy(nb::handle array) {
  const nb::object memory = attribute<"data">(array);
  const nb::object dtype = attribute<"dtype">(array);
  const int bytes = nb::cast<int>(attribute<"itemsize">(dtype));
  Array found{
      reinterpret_cast<void*>(
          nb::cast<std::uintptr_t>(attribute<"ptr">(memory))),  // NOLINT(performance-no-int-to-ptr)
      dtype_for(nb::cast<char>(attribute<"kind">(dtype)), bytes),
      nb::cast<Shape>(attribute<"shape">(array)), nb::cast<Shape>(attribute<"strides">(array)),
      nb::cast<int>(attribute<"device_id">(memory))};
  for (std::int64_t& stride : found.strides) {
    require(stride % bytes == 0, "an array's strides must be whole elements");
    stride /= bytes;
  }
  return found;
}

std::optional<Scalar> scalar_of(nb::handle value) {
  if (PyFloat_Check(value.ptr())) return nb::cast<double>(value);
  if (PyComplex_Check(value.ptr())) return nb::cast<std::complex<double>>(value);
  if (!PyLong_Check(value.ptr())) return std::nullopt;
  const nb::int_ whole(nb::borrow(value) + nb::int_(0));  // A bool becomes an int.
  if (std::int64_t small = 0; nb::try_cast(whole, small)) return small;
  if (std::uint64_t large = 0; nb::try_cast(whole, large)) return large;
  return nb::cast<double>(nb::float_(whole));
}

/// A kernel, and the package's module that knows the array libraries.
struct HeldKernel {
  Kernel kernel;
  nb::handle libraries;  ///< Modules outlive their objects.
  bool reduces;
  bool always_tuple;
  bool no_return;
};

class Invocation {
 public:
  Invocation(const HeldKernel& held, const nb::args& given, const nb::kwargs& keywords)
      : held_(held) {
    for (const nb::handle each : given) values_.push_back(nb::borrow(each));
    nb::object stream = nb::none();
    if (keywords.size() > 0) stream = read(keywords);
    // The first array that is not the host's says which library, and so which stream, is the
    // caller's.
    const nb::tuple place(attribute<"place_of">(held.libraries)(given, keywords, stream));
    model_ = place[0];
    stream_ = place[1];
    cupy_array_ = place[2];
    waits_ = nb::cast<bool>(place[3]);
    options.execution.stream = reinterpret_cast<void*>(
        nb::cast<std::uintptr_t>(stream_));  // NOLINT(performance-no-int-to-ptr)
    arguments.reserve(held.kernel.inputs() + held.kernel.outputs());
    for (std::size_t k = 0; k < values_.size(); ++k)
      arguments.push_back(argument_of(values_[k], static_cast<int>(k) >= held.kernel.inputs()));
  }

  nb::object run() {
    options.allocate = [this](DType dtype, const Shape& shape) {
      const nb::gil_scoped_acquire gil;
      values_.push_back(
          attribute<"empty">(held_.libraries)(model_, shape, static_cast<int>(dtype)));
      Array made = std::get<Array>(argument_of(values_.back(), false));
      gpu_ = made.gpu;
      return made;
    };
    if (model_.is_none()) {
      options.execution.progress = [](double /*done*/) {
        const nb::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
      };
    }
    {
      const nb::gil_scoped_release unlocked;
      held_.kernel(std::move(arguments), options);
      if (waits_ && gpu_ != kHost) Call("kernel", gpu_, options.execution, 0).finish();
    }
    if (held_.no_return) return nb::none();
    if (held_.kernel.outputs() == 1 && !held_.always_tuple) return values_.back();
    nb::list outputs;
    for (std::size_t k = held_.kernel.inputs(); k < values_.size(); ++k) outputs.append(values_[k]);
    return nb::tuple(outputs);
  }

  std::vector<Argument> arguments;
  CallOptions options;

 private:
  /// Returns the stream that was asked for.
  nb::object read(const nb::kwargs& keywords) {
    const nb::object known = attribute<"settings_in">(held_.libraries)(keywords, held_.reduces);
    for (const auto& [letter, code] :
         nb::cast<std::vector<std::pair<std::string, int>>>(known["dtype"])) {
      options.dtypes.emplace_back(letter[0], static_cast<DType>(code));
    }
    options.size = nb::cast<std::optional<std::int64_t>>(known["size"]);
    options.block_size = nb::cast<int>(known["block_size"]);
    options.axes = nb::cast<std::optional<std::vector<int>>>(known["axis"]);
    options.keepdims = nb::cast<bool>(known["keepdims"]);
    options.execution.device = Device::parse(nb::cast<std::string>(known["device"]));
    options.execution.threads = nb::cast<int>(known["threads"]);
    for (const nb::handle out : known["out"]) values_.push_back(nb::borrow(out));
    return known["stream"];
  }

  Argument argument_of(nb::handle value, bool written) {
    if (value.type().is(cupy_array_)) return array_of_cupy(value);
    if (const auto scalar = scalar_of(value)) return *scalar;
    const nb::object plain = attribute<"borrowed">(held_.libraries)(value, stream_, written);
    if (const auto scalar = scalar_of(plain)) return *scalar;
    Array array = array_of(imported_.emplace_back(nb::cast<Readable>(plain, false)));
    if (array.gpu != kHost) gpu_ = array.gpu;
    return array;
  }

  const HeldKernel& held_;
  std::vector<nb::object> values_;
  std::vector<Readable> imported_;
  nb::object model_;
  nb::object stream_;
  nb::object cupy_array_;
  bool waits_ = false;
  int gpu_ = kHost;
};

using Texts = std::vector<std::string>;

/// A reduction's body has five pieces, and an elementwise kernel's three.
void define(HeldKernel* self, nb::handle libraries, const Texts& declared, const Texts& options,
            bool reduce_dims, const Texts& body, bool always_tuple, bool no_return) {
  const Declaration declaration{declared.at(0), declared.at(1), declared.at(2),
                                declared.at(3), options,        reduce_dims};
  const bool reduces = body.size() > 3;
  const Kernel kernel =
      reduces
          ? Kernel(ReductionKernel(declaration, {body[0], body[1], body[2], body[3], body.at(4)}))
          : Kernel(ElementwiseKernel(declaration, {body.at(0), body.at(1), body.at(2)}));
  new (self) HeldKernel{kernel, libraries, reduces, always_tuple, no_return};
}

}  // namespace

void bind_elementwise(nb::module_& m) {
  nb::exception<CompileError>(m, "CompileError", PyExc_ValueError);  // NOLINT(bugprone-*)
  nb::class_<HeldKernel>(m, "Kernel")
      .def("__init__", define)
      .def("__call__",
           [](const HeldKernel& held, const nb::args& given, const nb::kwargs& keywords) {
             return Invocation(held, given, keywords).run();
           })
      .def("_source", [](const HeldKernel& held, int architecture, bool compiles,
                         const nb::args& given, const nb::kwargs& keywords) {
        const Invocation call(held, given, keywords);
        const nb::gil_scoped_release unlocked;
        if (compiles) held.kernel.compile(call.arguments, call.options, architecture);
        return held.kernel.source(call.arguments, call.options, architecture);
      });
  m.def("fill_window", [](int kind, const std::vector<double>& parameters, bool symmetric,
                          const Execution& execution, const Writable& out) {
    in_precision_of(out, [&]<class T>(T /*real*/) {
      windows::fill(view_of<T>(out), static_cast<windows::Kind>(kind), parameters, symmetric,
                    execution);
    });
  });
}

}  // namespace epicycle::bindings
