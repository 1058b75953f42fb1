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
  /// How many reach Bars::contender. Unlike `kept`, it does not depend on the number of peaks asked
  /// for, so neither does the precision that finds the first.
  std::uint32_t contenders;
  Bars bars;
  Moments<double> moments;

  /// If not, the driver scans again in another way, and nothing is confirmed from this scan.
  [[nodiscard]] EPICYCLE_INLINE bool usable(const Screening& screening) const {
    return listed <= screening.room && contenders <= screening.worth;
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
  std::uint32_t contenders;  ///< Counted only once the bars are settled.
};

/// A leaderboard's slots at one moment, shared out over a team of Team::kLargest.
template <class Team>
class Standings {
 public:
  EPICYCLE_INLINE Standings(const Team& team, const Leaderboard& board) : team_(team) {
    team.sync();
    for (int i = 0; i < kEach; ++i) {
      mine_[i] = static_cast<std::int32_t>(atomic_read(board.slots[i * team.size() + team.rank()]));
    }
  }

  /// Of the slot at `rank`, from 1, found a bit at a time and rounded down by up to 0.01%.
  [[nodiscard]] EPICYCLE_INLINE float height(int rank) const {
    constexpr int kLowestBit = 10;
    std::int32_t level = 0;
    for (int bit = 30; bit >= kLowestBit; --bit) {
      int reaching = 0;
      for (const std::int32_t slot : mine_) reaching += slot >= (level | 1 << bit) ? 1 : 0;
      if (team_sum(team_, reaching) >= rank) level |= 1 << bit;
    }
    return bit_cast<float>(level);
  }

 private:
  static constexpr int kEach = Leaderboard::kSlots / Team::kLargest;

  const Team& team_;
  std::int32_t mine_[kEach];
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
      board_.floor = bit_cast<std::uint32_t>(task_.screening.bars.floor);
      board_.listed = board_.contenders = 0;
    }
  }

  /// Screens a tile of `size` trials, which starts `first` trials into the task. tile(i) gives an
  /// Estimate, and each(visit) calls visit(i) with this member's share of those that may reach the
  /// floor.
  template <class Team, class Tile, class Each>
  EPICYCLE_INLINE void screen(const Team& team, const Tile& tile, int first, int size,
                              const Each& each) const {
    const Screening& screening = task_.screening;
    const bool any_trial = !screening.refine;
    float bar = floor();
    if (!screening.settled) {
      const float matters = screening.depth > 0 ? 1 : screening.keep;
      bool raised = false;
      each([&](int i) {
        const auto lower = tile(i).lower();
        if (!(lower * matters > bar)) return;
        if (any_trial ||
            (i > 0 && i + 1 < size && lower > tile(i - 1).upper() && lower > tile(i + 1).upper())) {
          raised |= atomic_raise(slot_of(first + i), bit_cast<std::uint32_t>(rounded_down(lower)));
        }
      });
      if (team_max(team, int{raised}) != 0) bar = larger(bar, raise_floor(team));
    }
    each([&](int i) {
      const auto upper = tile(i).upper();
      if (!(rounded_up(upper) >= bar && upper > 0)) return;
      if (any_trial || ((i == 0 || upper >= tile(i - 1).lower()) &&
                        (i + 1 == size || upper >= tile(i + 1).lower()))) {
        list({static_cast<std::uint32_t>(first + i), rounded_up(upper)});
      }
    });
  }

  /// After the scan. `moments` has one entry for each of the task's parts.
  template <class Team>
  EPICYCLE_INLINE Outcome settle(const Team& team, const Moments<double>* moments) const {
    Outcome outcome{board_.listed, 0, 0, task_.screening.bars, {}};
    if (!task_.screening.settled) {
      const Standings<Team> standings(team, board_);
      outcome.bars = {floor_for(standings, task_.screening.peaks), floor_for(standings, 1),
                      standings.height(1)};
    }
    const std::uint32_t held = smaller(outcome.listed, task_.screening.room);
    for (std::uint32_t i = team.rank(); i < held; i += team.size()) {
      outcome.kept += candidates_[i].upper >= outcome.bars.floor ? 1 : 0;
      outcome.contenders += candidates_[i].upper >= outcome.bars.contender ? 1 : 0;
    }
    for (int part = team.rank(); part < task_.parts(); part += team.size()) {
      outcome.moments = outcome.moments + moments[part];
    }
    outcome.kept = team_sum(team, outcome.kept);
    outcome.contenders =
        task_.screening.settled ? board_.contenders : team_sum(team, outcome.contenders);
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

  EPICYCLE_INLINE void list(const Candidate& candidate) const {
    const Screening& screening = task_.screening;
    if (screening.settled && candidate.upper >= screening.bars.contender)
      atomic_add(board_.contenders, 1);
    const std::uint32_t place = atomic_add(board_.listed, 1);
    if (place < screening.room) candidates_[place] = candidate;
  }

  /// A peak hides whatever lies within 1/T of it, and refinement moves a trial by up to 1/(2T). So
  /// with cells 3/T wide, one peak accounts for at most two cells.
  [[nodiscard]] EPICYCLE_INLINE std::uint32_t& slot_of(int trial) const {
    constexpr double kCellWidth = 3;
    constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
    const double widths = task_.axis.frequency(task_.first + trial) * task_.curve.baseline;
    const std::uint64_t cell = task_.screening.refine
                                   ? static_cast<std::uint64_t>(widths / kCellWidth)
                                   : task_.first + trial;
    return board_.slots[cell * kGoldenRatio >> (64 - Leaderboard::kSlotBits)];
  }

  /// K distinct peaks reach the (2K - 1)th highest slot.
  template <class Team>
  [[nodiscard]] EPICYCLE_INLINE float floor_for(const Standings<Team>& standings, int peaks) const {
    static_assert(2 * kMostPeaks - 1 <= Leaderboard::kSlots);
    const Screening& screening = task_.screening;
    const int rank = screening.refine ? 2 * peaks - 1 : peaks;
    const float floor = screening.keep * standings.height(rank);
    if (screening.depth == 0) return floor;
    return larger(floor, standings.height(larger(rank, screening.depth)));
  }

  template <class Team>
  [[nodiscard]] EPICYCLE_INLINE float raise_floor(const Team& team) const {
    const float floor = floor_for(Standings<Team>(team, board_), task_.screening.peaks);
    if (team.rank() == 0) atomic_raise(board_.floor, bit_cast<std::uint32_t>(floor));
    return floor;
  }

  const Task& task_;
  Leaderboard& board_;
  Candidate* candidates_;
};

}  // namespace epicycle::periods
