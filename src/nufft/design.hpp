// Choosing a window's width and a grid's size: wider windows allow smaller grids.
#pragma once

#include "nufft/geometry.hpp"
#include "nufft/kernel.hpp"

namespace epicycle::nufft {

struct Demand {
  int dimensions;
  double modes[kMostDimensions];
  double points;  ///< For each transform.
  double eps;
  bool single;
  bool on_gpu;
  /// For type 3, whose grid is never transformed, but is the modes of a type 2.
  bool of_type3 = false;
};

struct Design {
  int width = 0;
  double cells[kMostDimensions] = {1, 1, 1};
  double kept_share = 0;  ///< The most, over the axes.

  [[nodiscard]] double cell_count() const { return cells[0] * cells[1] * cells[2]; }
  [[nodiscard]] KaiserBessel window() const { return {width, kept_share}; }
};

/// The quickest that meets eps for any data or, if rounding allows none, the most exact.
Design design_for(const Demand& demand);

/// The error of the worst mode, at points that are spread evenly.
double expected_error(int width, double kept_share, int dimensions, bool single);

}  // namespace epicycle::nufft
