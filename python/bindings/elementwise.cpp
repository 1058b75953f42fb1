// A kernel's call does as little in Python as it can, since it should cost a few microseconds.
#include "epicycle/elementwise.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "cupy.hpp"
#include "epicycle/windows.hpp"
#include "runtime/call.hpp"
#include "views.hpp"

namespace epicycle::bindings {
namespace {

using namespace elementwise;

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
    values_.reserve(held.kernel.inputs() + held.kernel.outputs());
    for (const nb::handle each : given) values_.push_back(nb::borrow(each));
    arguments.reserve(held.kernel.inputs() + held.kernel.outputs());
    find_place(given, keywords, keywords.empty() ? nb::none() : read(keywords));
    for (std::size_t k = arguments.size(); k < values_.size(); ++k)
      arguments.push_back(argument_of(values_[k], static_cast<int>(k) >= held.kernel.inputs()));
  }

  nb::object run() {
    options.allocate = [this](DType dtype, const Shape& shape) {
      return make_output(dtype, shape);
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
  /// The first array that is not the host's says which library, and so which stream, is the
  /// caller's.
  void find_place(const nb::args& given, const nb::kwargs& keywords,
                  const nb::object& asked_stream) {
    std::optional<Cupy>& cupy = Cupy::known();
    if (cupy && !values_.empty() && values_[0].type().is(cupy->array_type) &&
        asked_stream.is_none()) {
      cupy_ = &*cupy;
      model_ = values_[0];
      gpu_ = std::get<Array>(arguments.emplace_back(cupy->array_of(model_))).gpu;
      options.execution.stream = Cupy::address_in(cupy->current_stream(gpu_));
      return;
    }
    const nb::tuple place(attribute<"place_of">(held_.libraries)(given, keywords, asked_stream));
    model_ = place[0];
    options.execution.stream = PyLong_AsVoidPtr(nb::object(place[1]).ptr());
    waits_ = nb::cast<bool>(place[3]);
    if (!nb::cast<bool>(place[2])) return;
    if (!cupy) cupy.emplace(nb::tuple(attribute<"cupy_hooks">(held_.libraries)()));
    cupy_ = &*cupy;
    gpu_ = Cupy::gpu_of(model_);
  }

  Array make_output(DType dtype, const Shape& shape) {
    const nb::gil_scoped_acquire gil;
    if (cupy_ != nullptr && nb::cast<int>(cupy_->current_device()) == gpu_) {
      const nb::object& made = values_.emplace_back(cupy_->empty(dtype, shape));
      return {Cupy::address_in(attribute<"data">(made)), dtype, shape, {}, gpu_};
    }
    values_.push_back(attribute<"empty">(held_.libraries)(model_, shape, static_cast<int>(dtype)));
    return std::get<Array>(argument_of(values_.back(), false));
  }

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
    if (cupy_ != nullptr && value.type().is(cupy_->array_type)) return cupy_->array_of(value);
    if (const auto scalar = scalar_of(value)) return *scalar;
    const nb::object plain = attribute<"borrowed">(held_.libraries)(
        value, reinterpret_cast<std::uintptr_t>(options.execution.stream), written);
    if (const auto scalar = scalar_of(plain)) return *scalar;
    Array array = array_of(imported_.emplace_back(nb::cast<Readable>(plain, false)));
    if (array.gpu != kHost) gpu_ = array.gpu;
    return array;
  }

  const HeldKernel& held_;
  std::vector<nb::object> values_;
  std::vector<Readable> imported_;
  nb::object model_;
  const Cupy* cupy_ = nullptr;  ///< If its arrays need no ordering on this call's stream.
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
