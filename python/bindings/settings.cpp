#include "settings.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "epicycle/epicycle.hpp"

namespace epicycle::bindings {
namespace {

namespace nb = nanobind;
using namespace nb::literals;

void bind_methods(nb::module_& m) {
  nb::enum_<Normalization>(m, "Normalization")
      .value("standard", Normalization::standard)
      .value("model", Normalization::model)
      .value("log", Normalization::log)
      .value("psd", Normalization::psd);
  nb::enum_<BandModel>(m, "BandModel")
      .value("shared", BandModel::shared)
      .value("independent", BandModel::independent);
  nb::class_<LombScargle>(m, "LombScargle")
      .def(nb::init<int, bool, Normalization, bool, BandModel>());
  nb::class_<FlexibleMultiband>(m, "FlexibleMultiband")
      .def(nb::init<int, int, double, double, bool>());
  nb::class_<MultiHarmonic>(m, "MultiHarmonic").def(nb::init<int>());
  nb::class_<Window>(m, "Window").def(nb::init<>());
  nb::class_<AOV>(m, "AOV").def(nb::init<int, int>());
  nb::class_<ConditionalEntropy>(m, "ConditionalEntropy").def(nb::init<int, int, int, int>());
  nb::class_<FPW>(m, "FPW").def(nb::init<int, int>());
  nb::class_<PDM>(m, "PDM").def(nb::init<int, int>());
  nb::class_<MatchedFilter>(m, "MatchedFilter").def(nb::init<int>());
  nb::class_<Viterbi>(m, "Viterbi").def(nb::init<int, int, int, int, int, int>());
  nb::enum_<BLS::Objective>(m, "Objective")
      .value("snr", BLS::Objective::snr)
      .value("likelihood", BLS::Objective::likelihood);
  nb::class_<BLS>(m, "BLS").def(
      nb::init<std::vector<double>, BLS::Objective, int, double, int, double, double>());
  nb::class_<Auto>(m, "Auto").def(nb::init<int>());
}

void bind_options(nb::module_& m) {
  nb::enum_<Engine>(m, "Engine")
      .value("auto", Engine::automatic)
      .value("direct", Engine::direct)
      .value("nufft", Engine::nufft)
      .value("winding", Engine::winding);
  nb::enum_<Significance>(m, "Significance")
      .value("mean", Significance::mean)
      .value("median", Significance::median);
  nb::class_<Options>(m, "Options")
      .def(nb::init<>())
      .def_rw("peaks", &Options::peaks)
      .def_rw("masks", &Options::masks)
      .def_rw("period_derivatives", &Options::period_derivatives)
      .def_rw("thin", &Options::thin)
      .def_rw("use_errors", &Options::use_errors)
      .def_rw("min_points", &Options::min_points)
      .def_rw("refine", &Options::refine)
      .def_rw("significance", &Options::significance)
      .def_rw("engine", &Options::engine)
      .def("run_on", [](Options& options, std::string_view device, int threads) {
        options.execution = {Device::parse(device), threads};
      });
}

}  // namespace

void bind_settings(nb::module_& m) {
  bind_methods(m);
  nb::class_<Grid>(m, "Grid").def(nb::init<double, double, std::int64_t>());
  nb::class_<AutoGrid>(m, "AutoGrid")
      .def(nb::init<std::optional<double>, std::optional<double>, std::optional<double>>(),
           "min_period"_a.none(), "max_period"_a.none(), "oversampling"_a.none());
  nb::class_<Mask>(m, "Mask").def(nb::init<double, double>());
  bind_options(m);
  nb::enum_<FalseAlarm::Kind>(m, "FalseAlarmKind")
      .value("baluev", FalseAlarm::Kind::baluev)
      .value("davies", FalseAlarm::Kind::davies)
      .value("naive", FalseAlarm::Kind::naive)
      .value("bootstrap", FalseAlarm::Kind::bootstrap);
  nb::class_<FalseAlarm>(m, "FalseAlarm").def(nb::init<FalseAlarm::Kind, int, std::uint64_t>());
  nb::class_<Scope>(m, "Scope")
      .def(nb::init<double, double, std::optional<double>>(), "max_frequency"_a, "thin"_a,
           "baseline"_a.none());
}

}  // namespace epicycle::bindings
