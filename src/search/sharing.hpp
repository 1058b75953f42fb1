#pragma once

#include <span>

#include "search/task.hpp"

namespace epicycle::periods {

/// Marks the runs of tasks that can share a scan, in Scan::members, and reorders them to make such
/// runs. Binned statistics of one curve share its bins. Curves with the same times and errors share
/// the two of a sinusoid's three transforms that do not involve the values.
void share_scans(std::span<Task> tasks);

}  // namespace epicycle::periods
