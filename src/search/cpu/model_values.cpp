// What is evaluated once a Model is fitted: its cycle, its residuals, and their Fourier sums.
#include "search/cpu/model_terms.hpp"

namespace epicycle::EPICYCLE_ISA {
namespace {

using periods::Model;
using periods::Sample;
using V = Vector<double>;

}  // namespace

std::vector<double> exported_cycle(const Model& model, int steps) {
  Model steady = model;
  steady.trend = {};
  std::vector<double> values(round_up(steps, kLanes<double>));
  for (int k = 0; k < steps; k += kLanes<double>) {
    const V time = (lane_numbers<double>() + k) / (steps * model.frequency);
    store(
        &values[k],
        terms_at(steady, TermPlaces(model, model.harmonics), 0, time, [](int, const V&) {}).value);
  }
  values.resize(steps);
  return values;
}

Complex<double> exported_phasor_sum(const Sample& sample, const std::vector<double>& factors,
                                    double frequency) {
  Complex<V> sum{};
  for (std::size_t i = 0; i < factors.size(); i += kLanes<double>)
    sum = sum + scaled(phasor(wrapped(frequency * load(&sample.time[i]))), load(&factors[i]));
  return {lane_sum(sum.re), lane_sum(sum.im)};
}

std::vector<double> exported_residuals(const Sample& sample, const Model& model) {
  std::vector<double> residuals(sample.time.size());
  const TermPlaces places(model, model.harmonics);
  for (std::size_t band = 0; band < sample.bands.size(); ++band) {
    const Model::Band& own = model.bands[band];
    for (int i = sample.bands[band].begin; i < sample.bands[band].begin + sample.bands[band].size;
         i += kLanes<double>) {
      const Shape shape =
          terms_at(model, places, 1 / sample.baseline, load(&sample.time[i]), [](int, const V&) {});
      store(&residuals[i], load(&sample.value[i]) - own.offset - own.gain * shape.value);
    }
  }
  return residuals;
}

}  // namespace epicycle::EPICYCLE_ISA
