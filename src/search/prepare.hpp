// From the caller's arrays to curves that every engine can scan.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "search/arena.hpp"

namespace epicycle::periods {

inline constexpr std::int64_t kMostPoints = std::int64_t{1} << 30;

/// Throws unless the offsets and the arrays agree. `caller` starts the message.
void validate(const Curves& curves, const char* caller);

/// A curve's usable points, before thinning.
struct Extent {
  std::int64_t points;
  double baseline;
};

Extent extent_of(const Curves& curves, std::int64_t index);

/// Cleans one curve at a time, and derives from it what each statistic needs.
class Preparer {
 public:
  Preparer(const Curves& curves, double thin) : curves_(curves), thin_(thin) {}

  /// Enough of an Arena for any `curves` curves with `points` points in all.
  static std::size_t arena_bytes(std::int64_t curves, std::int64_t points, bool banded,
                                 std::span<const Treatment> treatments);

  /// Drops unusable points, sorts and thins. Returns whether enough are left.
  Status load(std::int64_t index);

  [[nodiscard]] std::int64_t points() const { return std::ssize(points_); }
  [[nodiscard]] double baseline() const { return last_time_ - first_time_; }

  /// The spacing of the times if they lie on a lattice, gaps allowed; otherwise 0.
  [[nodiscard]] double even_spacing() const;

  /// The loaded curve with its values treated. Times and weights are written once for all
  /// treatments. Its `chi2` is 0 if the values do not vary.
  Curve treated(const Treatment& treatment, Arena& arena);

 private:
  struct Point {
    std::int32_t band;
    double time;
    double value;
    double error;

    auto operator<=>(const Point&) const = default;
  };

  [[nodiscard]] bool has_enough_points() const;
  void write_sampling(Arena& arena);

  const Curves& curves_;
  double thin_;
  std::vector<Point> points_;
  double first_time_ = 0;
  double last_time_ = 0;
  Curve sampling_{};       ///< All but the values, once written.
  double unit_error_ = 0;  ///< The error of a point with weight 1.
};

}  // namespace epicycle::periods
