#include <cmath>
#include <numbers>

#include "epicycle/cleaning.hpp"
#include "runtime/require.hpp"
#include "search/prepare/batch.hpp"

namespace epicycle {
namespace {

using Direction = std::array<double, 3>;

Direction direction_of(double ra_degrees, double dec_degrees) {
  constexpr double kDegree = std::numbers::pi / 180;
  const double ra = ra_degrees * kDegree;
  const double dec = dec_degrees * kDegree;
  return {std::cos(dec) * std::cos(ra), std::cos(dec) * std::sin(ra), std::sin(dec)};
}

double along(const Direction& star, const double* vector) {
  return star[0] * vector[0] + star[1] * vector[1] + star[2] * vector[2];
}

/// By the cubic that matches the positions and velocities on either side.
double delay(const Ephemeris& earth, const Direction& star, double time) {
  const double place = (time - earth.first) / earth.step;
  if (!(place >= 0 && place < static_cast<double>(std::ssize(earth.states) - 1))) return 0;
  const auto knot = static_cast<std::size_t>(place);
  const double u = place - static_cast<double>(knot);
  const double* before = earth.states[knot].data();
  const double* after = earth.states[knot + 1].data();
  const double start = along(star, before);
  const double rise = along(star, after) - start;
  const double leaving = along(star, before + 3) * earth.step - rise;
  const double arriving = along(star, after + 3) * earth.step - rise;
  return start + u * (rise + (1 - u) * ((1 - u) * leaving - u * arriving));
}

}  // namespace

void add_light_travel_time(const Curves& curves, std::span<const double> ra,
                           std::span<const double> dec, const Ephemeris& earth,
                           std::span<double> times) {
  const char* caller = "add_light_travel_time";
  periods::validate(curves, caller);
  require(curves.gpu == kHost && times.size() == curves.time.size(), caller,
          ": the curves must be on the host, with a time for each point");
  require(std::ssize(ra) == curves.size() && std::ssize(dec) == curves.size(), caller, ": ",
          curves.size(), " curves but ", ra.size(), " and ", dec.size(), " coordinates");
  require(earth.step > 0, caller, ": the ephemeris must have a positive step, not ", earth.step);
  for (std::int64_t curve = 0; curve < curves.size(); ++curve) {
    if (!std::isfinite(ra[curve] + dec[curve])) continue;
    const Direction star = direction_of(ra[curve], dec[curve]);
    for (std::int64_t i = curves.offsets[curve]; i < curves.offsets[curve + 1]; ++i) {
      times[i] += delay(earth, star, times[i]);
    }
  }
}

}  // namespace epicycle
