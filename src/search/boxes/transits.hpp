// BLS as its users see it.
#pragma once

#include "search/setup.hpp"

namespace epicycle::periods {

/// These three are for the form without `bins`.
void check_transits(const BLS& method);
Peaks find_transits(const Setup& setup, const BLS& method, const Curves& curves,
                    const Progress& progress);
void transit_spectra(const Setup& setup, const BLS& method, const Curves& curves,
                     std::int64_t trials, const Spectrum& spectrum, const Progress& progress);

/// Adds the depths, durations and times to the peaks of the form with `bins`.
void describe_boxes(const Setup& setup, const BLS& method, const Curves& curves, Peaks& peaks);

}  // namespace epicycle::periods
