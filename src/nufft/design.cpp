#include "nufft/design.hpp"

#include <algorithm>
#include <bit>

#include "fft/lane_plan.hpp"

namespace epicycle::nufft {
namespace {

constexpr double kLeastShare = 1.0 / 3;
constexpr double kMostShare = 0.85;

/// With few points or modes the error of one does not average out, and a better window is free.
constexpr double kFew = 1000;
constexpr double kMarginForFew = 4;

/// The greatest share of a grid's modes that a window can keep, or 0.
double share_for(int width, double error, const Demand& demand) {
  const auto meets = [&](double share) {
    return expected_error(width, share, demand.dimensions, demand.single) <= error;
  };
  double low = kLeastShare;
  double high = kMostShare;
  if (!meets(low)) return 0;
  for (int step = 0; step < 12; ++step) (meets((low + high) / 2) ? low : high) = (low + high) / 2;
  return low;
}

Design sized(int width, double share, const Demand& demand, bool powers_of_two) {
  Design design{.width = width, .kept_share = demand.of_type3 ? share : kLeastShare};
  for (int axis = 0; axis < demand.dimensions; ++axis) {
    const double least = std::ceil(demand.modes[axis] / share);
    double& cells = design.cells[axis];
    if (demand.of_type3) {
      cells = 2 * std::ceil((least * (1 + 1e-5) + width + 2) / 2);
      continue;
    }
    // A long line is transformed as a matrix, whose sides must each be a multiple of 4.
    const int multiple = demand.dimensions == 1 && least > 256 ? 64 : 4;
    const auto whole = static_cast<std::int64_t>(std::clamp<double>(least, width, 0x1p52));
    cells = static_cast<double>(powers_of_two ? std::bit_ceil<std::uint64_t>(whole)
                                              : fft::smooth_size(whole, multiple));
    design.kept_share = std::max(design.kept_share, demand.modes[axis] / cells);
  }
  return design;
}

/// In nanoseconds of an AVX2 core, as benchmarks/nuffts.py measures them.
double cpu_cost(const Design& design, const Demand& demand) {
  const double size = demand.single ? 1 : 2;
  const double vectors =
      std::ceil(design.width * size / 4) * std::pow(design.width, demand.dimensions - 1);
  const double per_point = 0.4 * vectors + 0.25 * size * design.width * demand.dimensions;
  return demand.points * per_point +
         design.cell_count() * 4 * size * (demand.of_type3 ? 1 << demand.dimensions : 1);
}

/// In picoseconds of an H100. Teams of `side` columns a side slide along pencils: see
/// cuda/pencil.cuh.
double gpu_cost(const Design& design, const Demand& demand, bool powers_of_two) {
  const double size = demand.single ? 1 : 2;
  if (demand.dimensions == 1) {
    // Past the L2 cache the points have to be sorted: see cuda/line.cuh.
    constexpr double kCachedCells = 3e6;
    const double sorting =
        design.cell_count() * size > kCachedCells || design.width * size > 8 ? 40 : 0;
    return size * ((3 * design.width + sorting) * demand.points + 20 * design.cell_count());
  }
  const double side = design.width <= 8 ? 8 : 16;
  const double columns = std::pow(side, demand.dimensions - 1);
  const double overlap = std::pow(side / (side - design.width + 1), demand.dimensions - 1);
  const double touched = demand.points * columns * design.width;
  const double per_cell = demand.of_type3 ? 20 << demand.dimensions : powers_of_two ? 18 : 26;
  return size * (0.12 * touched + 3 * std::min(touched, overlap * design.cell_count()) +
                 per_cell * design.cell_count());
}

}  // namespace

double expected_error(int width, double kept_share, int dimensions, bool single) {
  // Rounding is white, and deconvolution magnifies it at the corners of the band.
  const double unit = single ? 0x1p-24 : 0x1p-53;
  const double gain = std::max(1.0, 0.5 * KaiserBessel::contrast(width, kept_share));
  return std::hypot(std::sqrt(dimensions) * KaiserBessel::aliasing(width, kept_share),
                    3 * unit * std::pow(gain, dimensions));
}

Design design_for(const Demand& demand) {
  double modes = 1;
  for (int axis = 0; axis < demand.dimensions; ++axis) modes *= demand.modes[axis];
  const bool few = demand.points * modes < kFew * kFew && std::min(demand.points, modes) < kFew;
  const double error = 2 * demand.eps / (few ? kMarginForFew : 1);

  const int widest = demand.single ? kWidest<float> : kWidest<double>;
  Design best = sized(widest, kLeastShare, demand, false);
  double least = kInfinity;
  for (int width = kNarrowest; width <= widest; width += 2) {
    const double share = share_for(width, error, demand);
    for (const bool powers_of_two : {false, true}) {
      if (share == 0 || (powers_of_two && !demand.on_gpu)) continue;
      const Design design = sized(width, share, demand, powers_of_two);
      const double cost =
          demand.on_gpu ? gpu_cost(design, demand, powers_of_two) : cpu_cost(design, demand);
      if (cost < least) std::tie(best, least) = std::pair(design, cost);
    }
  }
  return best;
}

}  // namespace epicycle::nufft
