// What archives' curves need before a search. These work on the host, on the calling thread.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "epicycle/curves.hpp"

namespace epicycle {

/// The indices of the points that no star could have made, in rising order: failed photometry and
/// placeholders, judged within each band of each curve; and times a century from all the rest.
/// Eclipses, transits and flares are not among them, however many standard deviations they span.
std::vector<std::int64_t> gross_outliers(const Curves& curves);

/// Errors for the points that a search would otherwise drop only because a whole band has none: 1
/// if their curve has no errors at all, else their band's scatter. `errors` starts as a copy of
/// `curves.error`, or is that array.
void supply_missing_errors(const Curves& curves, std::span<double> errors);

/// The Earth's place relative to the barycentre of the solar system, at even steps of time.
struct Ephemeris {
  double first = 0;  ///< The time of the first state, in days from the curves' own zero.
  double step = 0;
  /// Equatorial position in light-days, then velocity in light-days a day.
  std::span<const std::array<double, 6>> states;
};

/// Adds to each time what its light would have taken to go on to the barycentre. There is a right
/// ascension and a declination for each curve, in degrees; a curve with NaN is left alone, as is a
/// time outside the ephemeris. `times` starts as a copy of `curves.time`, or is that array.
void add_light_travel_time(const Curves& curves, std::span<const double> ra,
                           std::span<const double> dec, const Ephemeris& earth,
                           std::span<double> times);

}  // namespace epicycle
