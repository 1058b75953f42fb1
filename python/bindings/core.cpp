// epicycle._core: the C++ API on arrays that the Python package has already converted.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "epicycle/epicycle.hpp"
#include "gather.hpp"

namespace nb = nanobind;
using namespace nb::literals;
using namespace epicycle;

namespace {

template <class T>
using Input = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class T>
using Output = nb::ndarray<T, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<const T> view(const Input<T>& array) {
  return array.is_valid() ? std::span(array.data(), array.size()) : std::span<const T>{};
}

/// Curves, with the arrays that they view kept alive.
struct HeldCurves {
  Input<std::int64_t> offsets;
  Input<double> time;
  Input<double> value;
  Input<double> error;
  Input<std::int32_t> band;

  [[nodiscard]] Curves curves() const {
    return {view(offsets), view(time), view(value), view(error), view(band)};
  }
};

using Table = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;
using HeldFrequencies = std::variant<AutoGrid, Grid, Input<double>, Table>;

Frequencies frequencies_of(const HeldFrequencies& held) {
  if (const auto* list = std::get_if<Input<double>>(&held)) return view(*list);
  if (const auto* lists = std::get_if<Table>(&held)) {
    return ListPerCurve{{lists->data(), lists->size()}, static_cast<std::int64_t>(lists->shape(1))};
  }
  if (const auto* grid = std::get_if<Grid>(&held)) return *grid;
  return std::get<AutoGrid>(held);
}

/// Runs call(options) without the GIL, taking it back only to see to Ctrl-C and the progress bar.
template <class Call>
auto watched(Options options, nb::handle progress, Call call) {
  options.execution.progress = [progress](double done) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!progress.is_none()) progress(done);
  };
  const nb::gil_scoped_release unlocked;
  return call(options);
}

template <class T>
nb::object to_numpy(std::vector<T>&& values) {
  auto* owned = new std::vector<T>(std::move(values));
  const nb::capsule owner(owned, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  using Element = std::conditional_t<std::is_enum_v<T>, std::uint8_t, T>;
  return nb::ndarray<nb::numpy, Element>(owned->data(), {owned->size()}, owner).cast();
}

nb::dict to_columns(Peaks&& peaks) {
  nb::dict columns;
  columns["frequency"] = to_numpy(std::move(peaks.frequency));
  columns["score"] = to_numpy(std::move(peaks.score));
  columns["period_derivative"] = to_numpy(std::move(peaks.period_derivative));
  columns["significance"] = to_numpy(std::move(peaks.significance));
  columns["status"] = to_numpy(std::move(peaks.status));
  columns["points"] = to_numpy(std::move(peaks.points));
  return columns;
}

void bind_devices(nb::module_& m) {
  nb::exception<DeviceError>(m, "DeviceError", PyExc_RuntimeError);  // NOLINT(bugprone-*)
  m.def("resolve_device",
        [](std::string_view name) { return Device::parse(name).resolved().name(); });
  m.def("system_info", [] {
    const SystemInfo info = system_info();
    nb::list gpus;
    for (const Gpu& gpu : info.gpus) {
      gpus.append(nb::make_tuple(gpu.index, gpu.name, std::pair(gpu.major, gpu.minor), gpu.memory));
    }
    return nb::make_tuple(info.instruction_set, info.threads, gpus, info.why_no_gpu);
  });
}

void bind_methods(nb::module_& m) {
  nb::enum_<Normalization>(m, "Normalization")
      .value("standard", Normalization::standard)
      .value("model", Normalization::model)
      .value("log", Normalization::log)
      .value("psd", Normalization::psd);
  nb::class_<LombScargle>(m, "LombScargle").def(nb::init<int, bool, Normalization, bool>());
  nb::class_<AOV>(m, "AOV").def(nb::init<int, int>());
  nb::class_<ConditionalEntropy>(m, "ConditionalEntropy").def(nb::init<int, int, int, int>());
  nb::class_<FPW>(m, "FPW").def(nb::init<int, int>());
  nb::class_<PDM>(m, "PDM").def(nb::init<int, int>());
  nb::class_<MatchedFilter>(m, "MatchedFilter").def(nb::init<int>());
  nb::class_<Viterbi>(m, "Viterbi").def(nb::init<int, int, int, int, int, int>());
}

void bind_inputs(nb::module_& m) {
  nb::class_<HeldCurves>(m, "Curves")
      .def(nb::init<Input<std::int64_t>, Input<double>, Input<double>, Input<double>,
                    Input<std::int32_t>>(),
           "offsets"_a, "time"_a, "value"_a, "error"_a.none(), "band"_a.none());
  nb::class_<Grid>(m, "Grid").def(nb::init<double, double, std::int64_t>());
  nb::class_<AutoGrid>(m, "AutoGrid")
      .def(nb::init<std::optional<double>, std::optional<double>, double>(), "min_period"_a.none(),
           "max_period"_a.none(), "oversampling"_a);
  nb::enum_<Engine>(m, "Engine")
      .value("auto", Engine::automatic)
      .value("direct", Engine::direct)
      .value("nufft", Engine::nufft);
  nb::enum_<Significance>(m, "Significance")
      .value("mean", Significance::mean)
      .value("median", Significance::median);
  nb::class_<Mask>(m, "Mask").def(nb::init<double, double>());
  nb::class_<Options>(m, "Options")
      .def("__init__",
           [](Options* self, std::string_view device, int threads) {
             const Execution execution{Device::parse(device), threads, {}};
             (new (self) Options)->execution = execution;
           })
      .def_rw("peaks", &Options::peaks)
      .def_rw("masks", &Options::masks)
      .def_rw("period_derivatives", &Options::period_derivatives)
      .def_rw("thin", &Options::thin)
      .def_rw("min_points", &Options::min_points)
      .def_rw("refine", &Options::refine)
      .def_rw("significance", &Options::significance)
      .def_rw("engine", &Options::engine);
}

template <class T>
void fill_periodogram(const HeldCurves& held, const Method& method, const HeldFrequencies& grid,
                      const Options& options, nb::handle progress, const Output<T>& out) {
  watched(options, progress, [&](const Options& chosen) {
    periodogram(held.curves(), method, frequencies_of(grid), chosen,
                std::span(out.data(), out.size()));
  });
}

void bind_searches(nb::module_& m) {
  nb::list statuses;
  for (int code = 0; code <= static_cast<int>(Status::no_peak); ++code) {
    statuses.append(name_of(static_cast<Status>(code)));
  }
  m.attr("STATUSES") = statuses;

  m.def("check_method", [](const Method& method) { check(method); });
  m.def("check_grid", [](const HeldFrequencies& grid) { check(frequencies_of(grid)); });
  m.def("automatic_grid", [](const HeldCurves& held, const AutoGrid& rule) {
    const Grid grid = automatic_grid(held.curves(), rule);
    return nb::make_tuple(grid.start, grid.step, grid.size);
  });
  m.def(
      "search",
      [](const HeldCurves& held, const std::vector<Method>& methods, const HeldFrequencies& grid,
         const Options& options, nb::handle progress) {
        auto results = watched(options, progress, [&](const Options& chosen) {
          return search(held.curves(), methods, frequencies_of(grid), chosen);
        });
        nb::list columns;
        for (Peaks& peaks : results) columns.append(to_columns(std::move(peaks)));
        return columns;
      },
      "curves"_a, "methods"_a, "grid"_a, "options"_a, "progress"_a.none());
  m.def("periodogram_shape", [](const HeldCurves& held, const HeldFrequencies& grid,
                                const Options& options, int value_bytes) {
    const auto shape = periodogram_shape(held.curves(), frequencies_of(grid), options, value_bytes);
    return nb::make_tuple(shape.curves, shape.derivatives, shape.trials);
  });
  m.def("periodogram", fill_periodogram<double>, "curves"_a, "method"_a, "grid"_a, "options"_a,
        "progress"_a.none(), "out"_a.noconvert());
  m.def("periodogram", fill_periodogram<float>, "curves"_a, "method"_a, "grid"_a, "options"_a,
        "progress"_a.none(), "out"_a.noconvert());
}

}  // namespace

NB_MODULE(_core, m) {
  m.attr("__version__") = EPICYCLE_VERSION;
  m.def("lengths", bindings::lengths);
  m.def("concatenate", bindings::concatenate, "arrays"_a, "out"_a.noconvert());
  bind_devices(m);
  bind_methods(m);
  bind_inputs(m);
  bind_searches(m);
}
