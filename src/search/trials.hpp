#pragma once

#include <optional>
#include <span>
#include <vector>

#include "search/prepare/batch.hpp"

namespace epicycle::periods {

/// A call's frequencies and masks, checked and in the form that engines take.
class Trials {
 public:
  enum class Order : std::uint8_t {
    as_given,  ///< A periodogram answers for each frequency of a list in turn.
    sorted,    ///< A search needs neighbours.
  };

  Trials(const Frequencies& frequencies, std::span<const Mask> masks, Order order);
  Trials(const Trials&) = delete;
  Trials& operator=(const Trials&) = delete;
  ~Trials() = default;

  /// A curve's axis, or a longer one, without preparing the curve. Throws if it is past the limits.
  [[nodiscard]] Axis outline(const Curves& curves, std::int64_t index) const;

  [[nodiscard]] Axis axis_for(const Sampling& sampling, std::int64_t index) const;

  /// Whether axis_for() needs Sampling::even_spacing.
  [[nodiscard]] bool follows_spacing() const { return rule_ && !rule_->min_period; }

  /// How many curves the frequencies are for, if they are a list for each.
  [[nodiscard]] std::optional<std::int64_t> curves() const {
    return list_stride_ > 0 ? std::optional(std::ssize(list_) / list_stride_) : std::nullopt;
  }

  [[nodiscard]] std::span<const double> list() const { return list_; }
  [[nodiscard]] std::span<const Mask> masks() const { return masks_; }

 private:
  void take(const AutoGrid& rule, Order order);
  void take(const Grid& grid, Order order);
  void take(std::span<const double> list, Order order);
  void take(const ListPerCurve& lists, Order order);
  bool take_as_lattice(std::span<const double> list, bool allow_gaps);
  [[nodiscard]] Axis axis_of(const Grid& grid) const;

  std::optional<AutoGrid> rule_;
  Grid grid_;
  std::vector<double> sorted_;
  std::span<const double> list_;
  std::int64_t list_stride_ = 0;  ///< From one curve's list to the next.
  std::vector<Mask> masks_;
};

}  // namespace epicycle::periods
