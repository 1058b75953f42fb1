#include "search/boxes/timeline.hpp"

#include "search/median.hpp"

namespace epicycle::periods {
namespace {

/// In ticks: more than rounding can move an edge, which is a tick for each bin and 2^-50 of
/// itself.
constexpr std::int64_t kDoubt = 1 << 23;

}  // namespace

template <class T>
Timeline<T>::Timeline(const BoxPoints<T>& points) : points_(points.size) {
  for (int i = 0; i < points.size; ++i) points_[i] = {points.time[i], points.words[i]};
  std::ranges::sort(points_, {}, &Point::time);
  // A slot is a little shorter than the usual gap, so at a steady cadence none holds two points.
  constexpr double kSlotsPerGap = 1.05;
  constexpr double kMostPerPoint = 4;
  constexpr double kMostSlots = 1 << 24;
  const double gap =
      median_over(1, points.size, [&](int i) { return points_[i].time - points_[i - 1].time; });
  cut_into(std::llround(std::min(
      {kSlotsPerGap * points_.back().time / gap, kMostPerPoint * points.size, kMostSlots})));
}

template <class T>
void Timeline<T>::cut_into(std::int64_t slots) {
  constexpr std::int64_t kSlotTicks = std::int64_t{1} << kTickBits;
  ticks_per_day_ = static_cast<double>(slots * kSlotTicks) / points_.back().time;
  const auto ticks_of = [&](int i) {
    return i < std::ssize(points_) ? static_cast<std::int64_t>(points_[i].time * ticks_per_day_)
                                   : (slots + 3) * kSlotTicks;
  };
  slots_.assign(slots + 2, Slot{});
  first_points_.resize(slots_.size());
  WordPair<T> sum{};
  double crowded = 0;
  int first = 0;
  int end = 0;
  for (std::int64_t index = 0; index < std::ssize(slots_); ++index) {
    const std::int64_t opens = index * kSlotTicks;
    while (ticks_of(first) + kDoubt < opens) sum += bit_cast<WordPair<T>>(points_[first++].words);
    while (ticks_of(end) - kDoubt < opens + kSlotTicks) ++end;
    Slot& slot = slots_[index];
    slot.before = sum;
    first_points_[index] = first;
    if (first == end) continue;
    slot.start = std::max<std::int64_t>(ticks_of(first) - kDoubt - opens, 0);
    slot.width = std::min(ticks_of(end - 1) + kDoubt - opens, kSlotTicks - 1) - slot.start;
    crowded += slot.width;
  }
  crowded_ = crowded / static_cast<double>(slots * kSlotTicks);
}

template <class T>
WordPair<T> Timeline<T>::sum_before(std::int64_t edge, const BoxBins& bins, int turn,
                                    int bin) const {
  const auto precedes = [&](double time) {
    const double lead = static_cast<double>(edge) - time * ticks_per_day_;
    if (std::abs(lead) > kDoubt) return lead > 0;
    return std::pair(std::floor(time * bins.frequency), bins.of(time)) < std::pair(1.0 * turn, bin);
  };
  WordPair<T> sum = slots_[edge >> kTickBits].before;
  for (auto point = points_.begin() + first_points_[edge >> kTickBits];
       point != points_.end() && precedes(point->time); ++point)
    sum += bit_cast<WordPair<T>>(point->words);
  return sum;
}

template <class T>
void Timeline<T>::running_sums(const BoxBins& bins, WordPair<T>* __restrict sums) const {
  const Slot* slots = slots_.data();
  const double end = points_.back().time * ticks_per_day_ + 2 * kDoubt;
  const double per_turn = ticks_per_day_ / bins.frequency;
  const auto per_bin = static_cast<std::int64_t>(std::min(per_turn / bins.per_turn, end));
  std::fill_n(sums, bins.count, WordPair<T>{});
  for (int turn = 0; turn * per_turn < end; ++turn) {
    const double bins_left = std::ceil((end - turn * per_turn) / static_cast<double>(per_bin));
    const auto count = static_cast<int>(std::min<double>(bins.count, bins_left));
    auto edge = static_cast<std::int64_t>(turn * per_turn);
    _Pragma("GCC unroll 4") for (int bin = 0; bin < count; ++bin, edge += per_bin) {
      const Slot* slot = slots + (edge >> kTickBits);
      const auto tick = static_cast<std::uint32_t>(edge);
      if (tick - slot->start <= slot->width) [[unlikely]] {
        sums[bin] += sum_before(edge, bins, turn, bin);
      } else {
        sums[bin] += slot[tick > slot->start ? 1 : 0].before;
      }
    }
    for (int bin = count; bin < bins.count; ++bin) sums[bin] += slots_.back().before;
  }
  const WordPair<T> earlier_turns = sums[0];
  for (int bin = 0; bin < bins.count; ++bin) sums[bin] -= earlier_turns;
}

template class Timeline<float>;
template class Timeline<double>;

}  // namespace epicycle::periods
