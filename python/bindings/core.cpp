// epicycle._core: the C++ API on arrays that the Python package has already converted.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "arrays.hpp"
#include "gather.hpp"
#include "settings.hpp"
#include "views.hpp"

namespace epicycle::bindings {
namespace {

using namespace nb::literals;

/// Runs call(progress) without the GIL, taking it back only to see to Ctrl-C and the progress bar.
template <class Call>
auto watched(nb::handle report, Call call) {
  const Progress progress = [report](double done) {
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!report.is_none()) report(done);
  };
  const nb::gil_scoped_release unlocked;
  return call(progress);
}

Options with_progress(Options options, const Progress& progress) {
  options.execution.progress = progress;
  return options;
}

nb::dict to_columns(Peaks peaks) {
  nb::dict columns;
  columns["frequency"] = to_numpy(std::move(peaks.frequency));
  columns["score"] = to_numpy(std::move(peaks.score));
  columns["period_derivative"] = to_numpy(std::move(peaks.period_derivative));
  columns["significance"] = to_numpy(std::move(peaks.significance));
  columns["amplitude"] = to_numpy(std::move(peaks.amplitude));
  columns["phase"] = to_numpy(std::move(peaks.phase));
  columns["period_error"] = to_numpy(std::move(peaks.period_error));
  columns["false_alarm"] = to_numpy(std::move(peaks.false_alarm));
  columns["depth"] = to_numpy(std::move(peaks.depth));
  columns["depth_error"] = to_numpy(std::move(peaks.depth_error));
  columns["duration"] = to_numpy(std::move(peaks.duration));
  columns["transit_time"] = to_numpy(std::move(peaks.transit_time));
  columns["snr"] = to_numpy(std::move(peaks.snr));
  columns["confidence"] = to_numpy(std::move(peaks.confidence));
  columns["relation"] = to_numpy(std::move(peaks.relation));
  columns["significant"] = to_numpy(std::move(peaks.significant));
  columns["epoch"] = to_numpy(std::move(peaks.epoch));
  columns["status"] = to_numpy(std::move(peaks.status));
  columns["points"] = to_numpy(std::move(peaks.points));
  return columns;
}

nb::dict to_columns(const std::vector<FourierFit>& fits) {
  nb::dict columns;
  const auto add = [&]<class T>(const char* name, T FourierFit::* member) {
    std::vector<T> column;
    column.reserve(fits.size());
    for (const FourierFit& fit : fits) column.push_back(fit.*member);
    columns[name] = to_numpy(std::move(column));
  };
  add("status", &FourierFit::status);
  add("order", &FourierFit::order);
  add("power", &FourierFit::power);
  add("bic", &FourierFit::bic);
  add("epoch", &FourierFit::epoch);
  add("offset", &FourierFit::offset);
  add("slope", &FourierFit::slope);
  for (const auto& [name, member] :
       {std::pair("cosine", &FourierFit::cosine), std::pair("sine", &FourierFit::sine)}) {
    std::vector<double> column;
    for (const FourierFit& fit : fits)
      column.insert(column.end(), (fit.*member).begin(), (fit.*member).end());
    columns[name] = to_numpy(std::move(column));
  }
  return columns;
}

nb::tuple to_tuple(const Grid& grid) { return nb::make_tuple(grid.start, grid.step, grid.size); }

void bind_devices(nb::module_& m) {
  nb::exception<DeviceError>(m, "DeviceError", PyExc_RuntimeError);  // NOLINT(bugprone-*)
  nb::class_<Execution>(m, "Execution")
      .def("__init__", [](Execution* self, std::string_view device, int threads) {
        new (self) Execution{Device::parse(device), threads, [](double /*done*/) {
                               const nb::gil_scoped_acquire gil;
                               if (PyErr_CheckSignals() != 0) throw nb::python_error();
                             }};
      });
  m.def("resolve_device",
        [](std::string_view name) { return Device::parse(name).resolved().name(); });
  m.def("system_info", [] {
    const SystemInfo info = system_info();
    nb::list gpus;
    for (const Gpu& gpu : info.gpus)
      gpus.append(nb::make_tuple(gpu.index, gpu.name, std::pair(gpu.major, gpu.minor), gpu.memory));
    return nb::make_tuple(info.instruction_set, info.threads, gpus, info.why_no_gpu);
  });
}

void bind_plan(nb::module_& m) {
  nb::class_<Plan>(m, "Plan")
      .def("__init__",
           [](Plan* self, const std::vector<Method>& methods, const HeldFrequencies& grid,
              const Options& options) { new (self) Plan(methods, frequencies_of(grid), options); })
      .def(
          "search",
          [](const Plan& plan, const HeldCurves& held, nb::handle report) {
            nb::list results;
            for (Peaks& peaks : watched(report, [&](const Progress& progress) {
                   return plan.search(held.curves, progress);
                 })) {
              results.append(to_columns(std::move(peaks)));
            }
            return results;
          },
          "curves"_a, "progress"_a.none())
      .def(
          "periodogram",
          [](const Plan& plan, const HeldCurves& held, nb::handle report,
             const nb::ndarray<>& array) {
            const Output out = output_of(array);
            watched(report, [&](const Progress& progress) {
              plan.periodogram(held.curves, out, progress);
            });
          },
          "curves"_a, "progress"_a.none(), "out"_a.noconvert());
  m.def("periodogram_shape", [](const HeldCurves& held, const HeldFrequencies& grid,
                                const Options& options, int value_bytes, int gpu) {
    const auto shape =
        periodogram_shape(held.curves, frequencies_of(grid), options, value_bytes, gpu);
    return nb::make_tuple(shape.curves, shape.derivatives, shape.trials);
  });
}

template <auto Convert>
nb::object false_alarms(const HeldCurves& held, const Input<double, 2>& given,
                        const LombScargle& method, const HeldFrequencies& grid,
                        const Options& options, const FalseAlarm& how) {
  return to_numpy(watched(nb::none(), [&](const Progress& progress) {
    return Convert(held.curves, view(given), method, frequencies_of(grid),
                   with_progress(options, progress), how);
  }));
}

void bind_functions(nb::module_& m) {
  m.def("check_method", [](const Method& method) { check(method); });
  m.def("check_grid", [](const HeldFrequencies& grid) { check(frequencies_of(grid)); });
  m.def("automatic_grid", [](const HeldCurves& held, const AutoGrid& rule) {
    return to_tuple(automatic_grid(held.curves, rule));
  });
  m.def("transit_frequencies", [](const HeldCurves& held, const BLS& method, const AutoGrid& rule) {
    return to_numpy(transit_frequencies(held.curves, method, rule));
  });
  m.def("false_alarm_probability", false_alarms<false_alarm_probability>);
  m.def("false_alarm_level", false_alarms<false_alarm_level>);
  m.def("fourier_fit",
        [](const HeldCurves& held, const Input<double>& frequencies,
           const Input<double>& derivatives, const MultiHarmonic& model, const Options& options) {
          return to_columns(watched(nb::none(), [&](const Progress& progress) {
            return fourier_fit(held.curves, view(frequencies), view(derivatives), model,
                               with_progress(options, progress));
          }));
        });
  m.def("scope_baseline", [](const HeldCurves& held, const Scope& scope, const Options& options) {
    const nb::gil_scoped_release unlocked;
    return scope_baseline(held.curves, scope, options.execution);
  });
  m.def(
      "search_like_scope",
      [](const HeldCurves& held, const Scope& scope, const Options& options, nb::handle report) {
        ScopePeaks found = watched(report, [&](const Progress& progress) {
          return search_like_scope(held.curves, scope, with_progress(options, progress).execution);
        });
        nb::list results;
        for (Peaks* peaks : {&found.chosen, &found.lomb_scargle, &found.entropy, &found.aov})
          results.append(to_columns(std::move(*peaks)));
        return nb::make_tuple(to_tuple(found.grid), results);
      },
      "curves"_a, "scope"_a, "options"_a, "progress"_a.none());
}

void bind_cleaning(nb::module_& m) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  m.def("gross_outliers", [](const HeldCurves& held) {
    return to_numpy(watched(
        nb::none(), [&](const Progress& /*progress*/) { return gross_outliers(held.curves); }));
  });
  m.def(
      "supply_missing_errors",
      [](const HeldCurves& held, const Flat<double>& errors) {
        supply_missing_errors(held.curves, {errors.data(), errors.size()});
      },
      "curves"_a, "errors"_a.noconvert(), unlocked);
  m.def(
      "add_light_travel_time",
      [](const HeldCurves& held, const Input<double>& ra, const Input<double>& dec, double first,
         double step, const nb::ndarray<const double, nb::shape<-1, 6>, nb::c_contig>& states,
         const Flat<double>& times) {
        const auto* rows = reinterpret_cast<const std::array<double, 6>*>(states.data());
        add_light_travel_time(held.curves, view(ra), view(dec),
                              {first, step, {rows, states.shape(0)}}, {times.data(), times.size()});
      },
      "curves"_a, "ra"_a, "dec"_a, "first"_a, "step"_a, "states"_a, "times"_a.noconvert(),
      unlocked);
}

}  // namespace
}  // namespace epicycle::bindings

NB_MODULE(_core, m) {
  // Objects that a traceback or a cache holds at exit are no leak.
  nanobind::set_leak_warnings(false);
  using namespace epicycle;
  using namespace epicycle::bindings;
  m.attr("__version__") = EPICYCLE_VERSION;
  nb::list statuses;
  for (int code = 0; code <= static_cast<int>(Status::no_peak); ++code)
    statuses.append(name_of(static_cast<Status>(code)));
  nb::list relations;
  for (int code = 0; code <= static_cast<int>(Relation::further); ++code)
    relations.append(name_of(static_cast<Relation>(code)));
  m.attr("RELATIONS") = relations;
  m.attr("MOST_TERMS") = kMostTerms;
  m.attr("STATUSES") = statuses;

  m.def("concatenate", concatenate);
  bind_arrays(m);
  bind_settings(m);
  bind_devices(m);
  bind_plan(m);
  bind_functions(m);
  bind_cleaning(m);
  bind_fft(m);
  bind_nufft(m);
  bind_imaging(m);
  bind_elementwise(m);
}
