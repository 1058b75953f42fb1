#pragma once

#include "search/setup.hpp"

namespace epicycle::periods {

/// The members of Peaks that have a value for each peak.
inline constexpr std::vector<double> Peaks::* kPeakColumns[] = {
    &Peaks::frequency, &Peaks::score, &Peaks::period_derivative, &Peaks::significance,
    &Peaks::amplitude, &Peaks::phase, &Peaks::period_error,      &Peaks::false_alarm};

/// A result of the right shape, with every peak missing.
Peaks no_peaks(std::int64_t curves, int peaks);

/// Sets the fields of a result that every method has.
void describe_curve(Status status, const Sampling& sampling, Peaks& result, std::int64_t curve);

/// One result for each of the setup's methods.
std::vector<Peaks> find_peaks(const Setup& setup, const Curves& curves, const Progress& progress);

}  // namespace epicycle::periods
