// Choosing, during a scan, the few trials that could still be among a curve's best peaks.
//
// A trial is listed if it may be a local maximum and its upper bound reaches the floor. The floor
// rises as the scan goes: it is Screening::keep times a height that enough distinct peaks are known
// to reach. It ends at the same value in whatever order threads take the tiles, so the trials left
// above it are always the same.
#pragma once

#include "runtime/atomics.hpp"
#include "runtime/team.hpp"
#include "search/task.hpp"

namespace epicycle::periods {

struct Candidate {
  std::uint32_t trial;  ///< Counted from the task's first.
  float upper;
};

/// Sums over a spectrum, for its mean and variance.
template <class T>
struct Moments {
  T count;
  T sum;
  T sum_of_squares;

  /// Absent trials do not count.
  EPICYCLE_INLINE void include(const T& score) {
    const T kept = larger(score, T{});
    count += score >= T{} ? splat<T>(1) : T{};
    sum += kept;
    sum_of_squares += kept * kept;
  }

  EPICYCLE_INLINE Moments operator+(const Moments& other) const {
    return {count + other.count, sum + other.sum, sum_of_squares + other.sum_of_squares};
  }
};

/// What a finished scan found.
struct Outcome {
  std::uint32_t listed;  ///< Beyond Screening::room, candidates were lost.
  std::uint32_t kept;    ///< Of those held, how many reach the final floor.
  float floor;
  float best;  ///< A lower bound on the highest trial.
  Moments<double> moments;

  /// If not, the driver scans again in another way, and nothing is confirmed from this scan.
  [[nodiscard]] EPICYCLE_INLINE bool usable(const Screening& screening) const {
    return listed <= screening.room && kept <= screening.worth;
  }
};

/// The state that all parts of a task share. Heights are floats held as their
/// bits, which order the same way.
struct Leaderboard {
  static constexpr int kSlotBits = 8;
  static constexpr int kSlots = 1 << kSlotBits;

  std::uint32_t slots[kSlots];  ///< The highest sure local maximum in the cells that hash to each.
  std::uint32_t floor;
  std::uint32_t listed;
};

class Shortlist {
 public:
  EPICYCLE_INLINE Shortlist(const Task& task, Leaderboard& board, Candidate* candidates)
      : task_(task), board_(board), candidates_(candidates) {}

  [[nodiscard]] EPICYCLE_INLINE float floor() const {
    return bit_cast<float>(atomic_read(board_.floor));
  }

  /// Before the scan.
  template <class Team>
  EPICYCLE_INLINE void reset(const Team& team) const {
    for (int i = team.rank(); i < Leaderboard::kSlots; i += team.size()) board_.slots[i] = 0;
    if (team.rank() == 0) {
      board_.floor = bit_cast<std::uint32_t>(task_.screening.floor);
      board_.listed = 0;
    }
  }

  /// Screens trials `begin` to `end` of a tile of `size`, which starts `first` trials into the
  /// task. tile(i) gives an Estimate.
  template <class Team, class Tile>
  EPICYCLE_INLINE void screen(const Team& team, const Tile& tile, int first, int size, int begin,
                              int end) const {
    float bar = floor();
    if (!task_.screening.settled) {
      bool raised = false;
      for (int i = larger(begin, 1) + team.rank(); i < smaller(end, size - 1); i += team.size()) {
        const auto lower = tile(i).lower();
        if (lower * task_.screening.keep > bar && lower > tile(i - 1).upper() &&
            lower > tile(i + 1).upper()) {
          raised |= atomic_raise(slot_of(first + i), bit_cast<std::uint32_t>(rounded_down(lower)));
        }
      }
      if (team_max(team, int{raised}) != 0) bar = larger(bar, raise_floor(team));
    }
    for (int i = begin + team.rank(); i < end; i += team.size()) {
      const auto upper = tile(i).upper();
      if (rounded_up(upper) >= bar && (i == 0 || upper >= tile(i - 1).lower()) &&
          (i + 1 == size || upper >= tile(i + 1).lower())) {
        const std::uint32_t place = atomic_add(board_.listed, 1);
        if (place < task_.screening.room) {
          candidates_[place] = {static_cast<std::uint32_t>(first + i), rounded_up(upper)};
        }
      }
    }
  }

  /// After the scan. `moments` has one entry for each of the task's parts.
  template <class Team>
  EPICYCLE_INLINE Outcome settle(const Team& team, const Moments<double>* moments) const {
    Outcome outcome{board_.listed, 0, task_.screening.floor, task_.screening.best, {}};
    if (!task_.screening.settled) {
      std::uint32_t best = 0;
      for (int i = team.rank(); i < Leaderboard::kSlots; i += team.size()) {
        best = larger(best, board_.slots[i]);
      }
      outcome.best = bit_cast<float>(team_max(team, best));
      outcome.floor = raise_floor(team);
    }
    const std::uint32_t held = smaller(outcome.listed, task_.screening.room);
    for (std::uint32_t i = team.rank(); i < held; i += team.size()) {
      outcome.kept += candidates_[i].upper >= outcome.floor ? 1 : 0;
    }
    for (int part = team.rank(); part < task_.parts(); part += team.size()) {
      outcome.moments = outcome.moments + moments[part];
    }
    outcome.kept = team_sum(team, outcome.kept);
    outcome.moments = team_sum(team, outcome.moments);
    return outcome;
  }

  /// A bound as the float that is compared with the floor.
  template <class T>
  EPICYCLE_INLINE static float rounded_up(T upper) {
    return static_cast<float>(upper) * (1 + kRounding<T>);
  }

 private:
  template <class T>
  static constexpr float kRounding = sizeof(T) == sizeof(float) ? 0 : 0x1p-22F;

  template <class T>
  EPICYCLE_INLINE static float rounded_down(T lower) {
    return static_cast<float>(lower) * (1 - kRounding<T>);
  }

  /// A peak hides whatever lies within 1/T of it, and refinement moves a trial by up to 1/(2T). So
  /// with cells 3/T wide, one peak accounts for at most two cells.
  [[nodiscard]] EPICYCLE_INLINE std::uint32_t& slot_of(int trial) const {
    constexpr double kCellWidth = 3;
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const double widths = task_.axis.frequency(task_.first + trial) * task_.curve.baseline;
    const auto cell = static_cast<std::uint64_t>(smaller(widths / kCellWidth, 0x1p62));
    return board_.slots[cell * kGoldenRatio >> (64 - Leaderboard::kSlotBits)];
  }

  /// K distinct peaks reach the (2K - 1)th highest slot, which is found a bit at a time.
  template <class Team>
  [[nodiscard]] EPICYCLE_INLINE float raise_floor(const Team& team) const {
    static_assert(2 * kMostPeaks - 1 <= Leaderboard::kSlots);
    constexpr int kEach = Leaderboard::kSlots / Team::kLargest;
    constexpr int kLowestBit = 13;  // Ten bits of mantissa: within 0.1%.
    std::int32_t mine[kEach];
    team.sync();
    for (int i = 0; i < kEach; ++i) {
      mine[i] = static_cast<std::int32_t>(atomic_read(board_.slots[i * team.size() + team.rank()]));
    }
    std::int32_t level = 0;
    for (int bit = 30; bit >= kLowestBit; --bit) {
      int reaching = 0;
      for (const std::int32_t height : mine) reaching += height >= (level | 1 << bit) ? 1 : 0;
      if (team_sum(team, reaching) >= 2 * task_.screening.peaks - 1) level |= 1 << bit;
    }
    const float floor = task_.screening.keep * bit_cast<float>(level);
    if (team.rank() == 0) atomic_raise(board_.floor, bit_cast<std::uint32_t>(floor));
    return floor;
  }

  const Task& task_;
  Leaderboard& board_;
  Candidate* candidates_;
};

}  // namespace epicycle::periods
