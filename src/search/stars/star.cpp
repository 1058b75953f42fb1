#include "search/stars/star.hpp"

#include "search/median.hpp"

namespace epicycle::periods {
namespace {

/// See Scale::unknown. Magnitudes cannot be told from a faint flux, so they are never assumed.
Scale scale_at(double level) {
  constexpr double kNearOne = 0.02;
  constexpr double kFaintestMagnitude = 40;
  return std::abs(level - 1) < kNearOne || level > kFaintestMagnitude ? Scale::flux
                                                                      : Scale::unknown;
}

}  // namespace

Star::Star(const Curves& curves, std::int64_t index, const Options& options) {
  const RawCurve raw = RawCurve::of(curves, index);
  std::vector<Point> points(raw.size);
  sampling = clean(raw, options.thin, options.use_errors, points.data());
  if (sampling.baseline == 0 || sampling.points < options.min_points) {
    status = Status::too_few_points;
    return;
  }
  const int count = sampling.points;
  for (auto* column : {&time, &value, &error}) column->resize(count);
  sampling.even_spacing = even_spacing(points.data(), sampling, time.data());
  double largest = std::numeric_limits<double>::min();
  for (int i = 0; i < count; ++i) {
    largest = std::max(largest, std::abs(points[i].value));
    if (i + 1 == count || points[i + 1].band != points[i].band) band_ends.push_back(i + 1);
  }
  unit = std::ldexp(1.0, std::ilogb(largest));

  int fullest = 0;
  for (int band = 0; band < bands(); ++band) {
    if (band_ends[band] - band_begin(band) > band_ends[fullest] - band_begin(fullest))
      fullest = band;
  }
  level = unit * median_over(band_begin(fullest), band_ends[fullest],
                             [&](int i) { return points[i].value / unit; });
  scale = curves.scale == Scale::unknown ? scale_at(level) : curves.scale;
  constexpr double kFarthestError = 1e100;
  for (int i = 0; i < count; ++i) {
    time[i] = points[i].time - sampling.first_time;
    value[i] = points[i].value / (scale == Scale::flux ? -unit : unit);
    error[i] = std::clamp(points[i].error / unit, 1 / kFarthestError, kFarthestError);
  }
  centre();
}

void Star::centre() {
  for (int band = 0; band < bands(); ++band) {
    const double median =
        median_over(band_begin(band), band_ends[band], [&](int i) { return value[i]; });
    for (int i = band_begin(band); i < band_ends[band]; ++i) value[i] -= median;
  }
  if (std::ranges::count(value, 0.0) == size()) status = Status::constant;
}

HostCurves::HostCurves(const Setup& setup, const Curves& curves) : curves_(curves) {
  setup.require_usable(curves);
  if (curves.gpu == kHost) return;
  Call call(setup.caller(), curves.gpu, setup.options().execution, 0);
  const auto fetch = [&](auto& column, auto& copy) {
    copy.resize(column.size());
    if (!column.empty()) call.copy(copy.data(), column.data(), column.size_bytes(), true);
    column = copy;
  };
  fetch(curves_.time, columns_[0]);
  fetch(curves_.value, columns_[1]);
  fetch(curves_.error, columns_[2]);
  fetch(curves_.band, band_);
  curves_.gpu = kHost;
}

Progress part_of(const Progress& whole, double start, double length) {
  if (!whole) return {};
  return [=](double done) { whole(start + length * done); };
}

int gpu_of(const Setup& setup) {
  const Device& device = setup.options().execution.device;
  return device.kind == Device::Kind::cuda ? device.index : kHost;
}

}  // namespace epicycle::periods
