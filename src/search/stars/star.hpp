// Curves on the host, one at a time, for the methods that take several steps over each.
#pragma once

#include <functional>
#include <vector>

#include "runtime/call.hpp"
#include "search/setup.hpp"

namespace epicycle::periods {

/// Usable points, sorted by band and time.
struct Star {
  Star() = default;
  Star(const Curves& curves, std::int64_t index, const Options& options);

  [[nodiscard]] int size() const { return static_cast<int>(time.size()); }
  [[nodiscard]] int bands() const { return static_cast<int>(band_ends.size()); }
  [[nodiscard]] int band_begin(int band) const { return band == 0 ? 0 : band_ends[band - 1]; }

  /// Subtracts each band's median. If nothing is left, the status says so.
  void centre();

  Status status = Status::ok;
  Sampling sampling{};
  std::vector<double> time;  ///< From the first point.
  /// Less its band's median, in `unit`s, and negated for fluxes: larger is fainter.
  std::vector<double> value;
  std::vector<double> error;  ///< In `unit`s.
  std::vector<int> band_ends;
  double unit = 1;   ///< A power of two near the largest value, so that no square overflows.
  double level = 0;  ///< The median of the best sampled band, as given.
  Scale scale = Scale::unknown;
};

/// Subtracts from each band a straight line fitted robustly to the points within half a `window`.
void remove_trend(Star& star, double window);

/// The curves themselves, or a copy of them if they are on a GPU.
class HostCurves {
 public:
  HostCurves(const Setup& setup, const Curves& curves);
  HostCurves(const HostCurves&) = delete;
  HostCurves& operator=(const HostCurves&) = delete;
  ~HostCurves() = default;

  [[nodiscard]] const Curves& get() const { return curves_; }

 private:
  Curves curves_;
  std::vector<double> columns_[3];
  std::vector<std::int32_t> band_;
};

/// Reports a step that takes the share `length` of the whole, from `start`.
Progress part_of(const Progress& whole, double start, double length);

/// The GPU that the setup runs on, or kHost.
int gpu_of(const Setup& setup);

}  // namespace epicycle::periods
