#pragma once

#include <nanobind/nanobind.h>

namespace epicycle::bindings {

/// Methods, grids and options: plain values.
void bind_settings(nanobind::module_& m);

}  // namespace epicycle::bindings
