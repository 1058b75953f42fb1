#include "search/trials.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/require.hpp"

namespace epicycle::periods {
namespace {

/// Cycles a day. Ground surveys sample a few times a week, and still find such periods.
constexpr double kSurveyTopFrequency = 48;

/// Beyond this many cycles over the baseline, float64 cannot tell one peak from the next.
constexpr double kMostCycles = 0x1p48;

bool positive(double value) { return std::isfinite(value) && value > 0; }

Grid grid_by_rule(const AutoGrid& rule, const Sampling& sampling) {
  if (sampling.baseline == 0) return {};
  const double mean_nyquist = static_cast<double>(sampling.points) / (2 * sampling.baseline);
  double high = std::max(kSurveyTopFrequency, mean_nyquist);
  if (sampling.even_spacing > 0) high = std::min(high, 0.5 / sampling.even_spacing);
  if (rule.min_period) high = 1 / *rule.min_period;
  const double low = 1 / rule.max_period.value_or(sampling.baseline);
  if (low > high) return {};
  // The step shrinks a little, so that both limits are trials.
  const double oversampling = rule.oversampling.value_or(AutoGrid::kUsualOversampling);
  const double steps = std::ceil((high - low) * oversampling * sampling.baseline);
  require(steps < kMostTrials, "the automatic grid for a baseline of ", sampling.baseline,
          " and periods from ", 1 / high, " has ", steps,
          " trials; the limit is 2^40. Are the times in days? Raise min_period, or give a grid");
  // Half an hour is a limit only for times in days, and no baseline in days is this long.
  constexpr double kLongestInDays = 5e6;
  require(rule.min_period || high != kSurveyTopFrequency || sampling.baseline < kLongestInDays,
          "the automatic grid takes times in days, but the baseline is ", sampling.baseline,
          ". Convert them, name their unit as in 'time (s)', or give min_period or a grid");
  const double step = steps > 0 ? (high - low) / steps : 1 / (oversampling * sampling.baseline);
  return {low, step, static_cast<std::int64_t>(steps) + 1};
}

void require_frequencies(std::span<const double> list) {
  for (std::size_t i = 0; i < list.size(); ++i) {
    require(std::isfinite(list[i]) && list[i] >= 0,
            "frequencies must be finite and not negative, but number ", i, " is ", list[i]);
  }
}

std::vector<Mask> merged(std::vector<Mask> masks) {
  std::ranges::sort(masks, {}, &Mask::low);
  std::vector<Mask> disjoint;
  for (const Mask& mask : masks) {
    if (disjoint.empty() || mask.low > disjoint.back().high) {
      disjoint.push_back(mask);
    } else {
      disjoint.back().high = std::max(disjoint.back().high, mask.high);
    }
  }
  return disjoint;
}

}  // namespace

Trials::Trials(const Frequencies& frequencies, std::span<const Mask> masks, Order order)
    : masks_(masks.begin(), masks.end()) {
  for (const auto [low, high] : masks) {
    require(low <= high, "masks: a band must run from a lower frequency to a higher, not from ",
            low, " to ", high);
  }
  std::visit([&](const auto& given) { take(given, order); }, frequencies);
  masks_ = merged(std::move(masks_));
}

void Trials::take(const AutoGrid& rule, Order /*order*/) {
  const double shortest = rule.min_period.value_or(std::numeric_limits<double>::min());
  const double longest = rule.max_period.value_or(std::numeric_limits<double>::max());
  require(positive(shortest), "min_period must be positive and finite, not ", shortest);
  require(positive(longest), "max_period must be positive and finite, not ", longest);
  require(shortest <= longest, "min_period (", shortest, ") is above max_period (", longest, ")");
  const double oversampling = rule.oversampling.value_or(1);
  require(positive(oversampling), "oversampling must be positive and finite, not ", oversampling);
  rule_ = rule;
}

void Trials::take(const Grid& grid, Order /*order*/) {
  require(std::isfinite(grid.start) && grid.start >= 0,
          "Grid: start must be finite and not negative, not ", grid.start);
  require(positive(grid.step), "Grid: step must be positive and finite, not ", grid.step);
  require(grid.size >= 1 && grid.size <= kMostTrials,
          "Grid: size must be from 1 to 2^40 trials, not ", grid.size);
  grid_ = grid;
}

void Trials::take(std::span<const double> list, Order order) {
  require(!list.empty(), "the list of frequencies is empty");
  require_frequencies(list);
  bool rising = std::ranges::adjacent_find(list, std::greater_equal{}) == list.end();
  if (order == Order::sorted && !rising) {
    sorted_.assign(list.begin(), list.end());
    std::ranges::sort(sorted_);
    sorted_.erase(std::unique(sorted_.begin(), sorted_.end()), sorted_.end());
    list = sorted_;
    rising = true;
  }
  if (rising && take_as_lattice(list, order == Order::sorted)) return;
  list_ = list;
  grid_ = {*std::ranges::max_element(list), 0, std::ssize(list)};
  for (std::size_t i = 1; i < list.size(); ++i) {
    grid_.step = std::max(grid_.step, list[i] - list[i - 1]);
  }
}

void Trials::take(const ListPerCurve& lists, Order /*order*/) {
  require(lists.length > 0 && std::ssize(lists.frequencies) % lists.length == 0,
          "ListPerCurve: ", lists.frequencies.size(), " frequencies do not make lists of ",
          lists.length);
  require_frequencies(lists.frequencies);
  list_ = lists.frequencies;
  list_stride_ = lists.length;
  grid_ = {list_.empty() ? 0 : std::ranges::max(list_), 0, lists.length};
}

bool Trials::take_as_lattice(std::span<const double> list, bool allow_gaps) {
  // A sparser selection is a list in its own right, and cheaper as one.
  constexpr double kLeastFilled = 0.25;
  if (list.size() < 3) return false;
  double narrowest = kInfinity;
  for (std::size_t i = 1; i < list.size(); ++i)
    narrowest = std::min(narrowest, list[i] - list[i - 1]);
  double steps = 0;
  for (std::size_t i = 1; i < list.size(); ++i)
    steps += std::rint((list[i] - list[i - 1]) / narrowest);
  const auto given = static_cast<double>(list.size() - 1);
  if (given < (allow_gaps ? kLeastFilled : 1) * steps) return false;

  const double step = (list.back() - list.front()) / steps;
  const double rounding = 2 * std::numeric_limits<double>::epsilon() * list.back();
  std::vector<Mask> gaps;
  double trial = 0;
  for (std::size_t i = 1; i < list.size(); ++i) {
    const double skipped = std::rint((list[i] - list[i - 1]) / narrowest);
    trial += skipped;
    if (std::abs(list.front() + step * trial - list[i]) > rounding) return false;
    if (skipped > 1) gaps.push_back({list[i - 1] + step / 2, list[i] - step / 2});
  }
  grid_ = {list.front(), step, static_cast<std::int64_t>(steps) + 1};
  masks_.insert(masks_.end(), gaps.begin(), gaps.end());
  return true;
}

Axis Trials::axis_of(const Grid& grid) const {
  return {grid.start,   grid.step,     grid.size,
          list_.data(), masks_.data(), static_cast<int>(masks_.size())};
}

Axis Trials::outline(const Curves& curves, std::int64_t index) const {
  if (!rule_) return axis_of(grid_);
  const RawCurve raw = RawCurve::of(curves, index);
  // Times on a GPU cannot be read here. A survey's baseline serves to estimate the work.
  constexpr double kUsualBaseline = 1000;
  if (curves.gpu != kHost)
    return axis_of(grid_by_rule({}, {raw.size, 1, 0, 0, kUsualBaseline, 0, 0}));
  return axis_of(grid_by_rule(*rule_, outline_of(raw)));
}

Axis Trials::axis_for(const Sampling& sampling, std::int64_t index) const {
  Grid grid = rule_ ? grid_by_rule(*rule_, sampling) : grid_;
  const double top =
      grid.start + (list_.empty() ? grid.step * static_cast<double>(grid.size - 1) : 0);
  if (!(top * sampling.baseline < kMostCycles)) grid.size = 0;
  Axis axis = axis_of(grid);
  axis.list += index * list_stride_;
  return axis;
}

}  // namespace epicycle::periods

namespace epicycle {

void check(const Frequencies& frequencies) {
  const periods::Trials checked(frequencies, {}, periods::Trials::Order::as_given);
}

}  // namespace epicycle
