// The method Auto.
#pragma once

#include "search/setup.hpp"

namespace epicycle::periods {

Peaks choose_periods(const Setup& setup, const Auto& method, const Curves& curves,
                     const Progress& progress);

}  // namespace epicycle::periods
