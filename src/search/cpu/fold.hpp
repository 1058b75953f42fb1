// The fold engine, with a trial in each lane.
#pragma once

#include "runtime/cpu/scratch.hpp"
#include "search/cpu/bin_adders.hpp"
#include "search/cpu/sinks.hpp"
#include "search/fold/fold.hpp"
#include "search/peaks/confirm.hpp"

namespace epicycle::EPICYCLE_ISA {

/// Folds a curve at kRows vectors of trials: in packed words for T = float, else in float64.
template <class T>
class Folder {
  static constexpr bool kPacked = sizeof(T) == sizeof(float);
  using Walk = periods::PhaseWalk;

 public:
  static constexpr int kRows = kPacked ? Walk::kMostTrials : periods::FineGrid::kSize / kLanes<T>;
  using Frequencies = double[kRows * kLanes<T>];  ///< By row, then lane.

  Folder(const Task* tasks, int members)
      : tasks_(tasks),
        curve_(tasks->curve),
        layout_(periods::FoldLayout::of(
            tasks, members, kPacked ? periods::Precision::float32 : periods::Precision::float64)),
        walks_(kPacked && Walk::suits(*tasks)),
        comparer_(kPacked ? comparer_for(layout_.bins) : nullptr),
        columns_(kRows * layout_.cells) {}

  /// On a regular grid, a lane's rows must be neighbouring trials.
  void fold(const Frequencies& frequencies) {
    const auto add = [&](int begin, int end) {
      for (; begin < end; begin += kSlice)
        add_slice(frequencies, begin, smaller(kSlice, end - begin));
    };
    periods::fold_curve<kRows>(
        SoloTeam{}, tasks_, layout_, [this](int row) { return histogram(row); }, add);
  }

  [[nodiscard]] Estimate<Vector<T>> estimate(int member, int row) const {
    return periods::binned_estimate(tasks_[member], histogram(row));
  }

 private:
  using Addend = std::conditional_t<kPacked, std::uint32_t, double>;
  using Cell = Vector<Addend>;
  static constexpr int kSlice = 64;  // Points whose phases are held at once.
  static constexpr int kHalf = kLanes<double>;
  /// Trials whose phases are found together: a row of words, or all the rows in float64.
  static constexpr int kWidth = kPacked ? kLanes<T> : kRows * kLanes<T>;
  static constexpr int kVectors = kWidth / kLanes<std::uint32_t>;

  [[nodiscard]] periods::Histogram<Cell, 1> histogram(int row) const {
    return {&columns_[row * layout_.cells], layout_, curve_.folding};
  }

  void add_slice(const Frequencies& frequencies, int begin, int count) {
    if (walks_) start_walks(&frequencies[kRows / 2 * kLanes<T>], begin, count);
    for (int row = 0; row < kRows; row += kWidth / kLanes<T>) {
      if (!walks_) find_phases(&frequencies[row * kLanes<T>], begin, count);
      if (comparer_ == nullptr) find_places(count);
      for (int tally = 0; tally < layout_.tallies; ++tally) {
        const std::int64_t first =
            std::int64_t{layout_.source[tally]} * curve_.folding.stride + begin;
        add_tally(first, count, &columns_[row * layout_.cells + tally * layout_.bins],
                  walks_ && tally + 1 == layout_.tallies);
      }
    }
  }

  void add_tally(std::int64_t first, int count, Cell* cells, bool then_walk) {
    const auto* places = reinterpret_cast<const std::uint32_t*>(places_);
    if constexpr (!kPacked) {
      add_by_scattering<kWidth>(places, curve_.folding.addends + first, count,
                                reinterpret_cast<double*>(cells));
    } else if (comparer_ == nullptr) {
      add_by_scattering<kWidth>(places, curve_.folding.words + first, count,
                                reinterpret_cast<std::uint32_t*>(cells));
      for (int i = 0; then_walk && i < count; ++i) phases_[i] += steps_[i];
    } else {
      comparer_(phases_, then_walk ? steps_ : nullptr, curve_.folding.words + first, count, cells);
    }
  }

  /// The low halves of two vectors' lanes.
  static Words joined(const Vector<std::uint64_t>& first, const Vector<std::uint64_t>& second) {
    return [&]<int... Lane>(std::integer_sequence<int, Lane...>) {
      return __builtin_shufflevector(bit_cast<Words>(first), bit_cast<Words>(second), 2 * Lane...);
    }(std::make_integer_sequence<int, kLanes<std::uint32_t>>{});
  }

  void start_walks(const double* middle, int begin, int count) {
    const double* time = curve_.time + begin;
    const double spacing = tasks_->axis.step;
    const double derivative = tasks_->derivative;
    find_phases(middle, begin, count);
    for (int i = 0; i < count; ++i) {
      if (derivative == 0) {
        steps_[i] = static_cast<std::uint32_t>(Walk::step_of(time[i], 0.0, spacing, 0)) + Words{};
      } else {
        steps_[i] = joined(Walk::step_of(time[i], load(middle), spacing, derivative),
                           Walk::step_of(time[i], load(middle + kHalf), spacing, derivative));
      }
      phases_[i] -= steps_[i] * (kRows / 2);
    }
  }

  void find_phases(const double* frequencies, int begin, int count) {
    const double* time = curve_.time + begin;
    const double derivative = tasks_->derivative;
    for (int vector = 0; vector < kVectors; ++vector, frequencies += 2 * kHalf) {
      const Vector<double> low = load(frequencies);
      const Vector<double> high = load(frequencies + kHalf);
      for (int i = 0; i < count; ++i) {
        const auto t = splat<Vector<double>>(time[i]);
        phases_[i * kVectors + vector] =
            kPhaseBias ^ joined(periods::phase_word(t, low, derivative),
                                periods::phase_word(t, high, derivative));
      }
    }
  }

  /// Where each point goes for each trial, in Addends from the first row's tally.
  void find_places(int count) {
    constexpr std::uint32_t kCellLanes = kLanes<T>;
    const auto bins = static_cast<std::uint32_t>(layout_.bins);
    for (int vector = 0; vector < kVectors; ++vector) {
      const Words trial = lane_numbers<std::uint32_t>() +
                          static_cast<std::uint32_t>(vector * kLanes<std::uint32_t>);
      const Words first_bin =
          trial / kCellLanes * (layout_.cells * kCellLanes) + trial % kCellLanes;
      for (int i = vector; i < count * kVectors; i += kVectors) {
        places_[i] = first_bin + bin_of(phases_[i], bins) * kCellLanes;
      }
    }
  }

  const Task* tasks_;
  const periods::Curve& curve_;
  periods::FoldLayout layout_;
  bool walks_;
  Comparer comparer_;
  Scratch<Cell> columns_;
  Words phases_[kSlice * kVectors];
  Words steps_[kSlice];
  Words places_[kSlice * kVectors];
};

template <class T>
class FoldEngine {
 public:
  explicit FoldEngine(const Task* tasks)
      : folder_(tasks, tasks->scan.members),
        task_(*tasks),
        members_(tasks->scan.members),
        rows_(members_ * kLength) {}

  template <class Take>
  int scan(int first, int end, const Take& take) {
    constexpr int kRows = Folder<T>::kRows;
    const auto wanted = static_cast<int>(round_up(ceil_div(end - first, kLanes<T>), kRows));
    const Block<T> block{rows_.data(), smaller(kLength, wanted), first, end};
    const periods::Axis& axis = task_.axis;
    for (int done = 0; done < block.length; done += kRows) {
      typename Folder<T>::Frequencies frequencies;
      for (int i = 0; i < kRows * kLanes<T>; ++i) {
        const int trial = block.first_of(i % kLanes<T>) + done + i / kLanes<T>;
        frequencies[i] = axis.frequency_or_last(task_.first + trial);
      }
      folder_.fold(frequencies);
      for (int member = 0; member < members_; ++member) {
        for (int row = 0; row < kRows; ++row) {
          rows_[member * block.length + done + row] = folder_.estimate(member, row);
        }
      }
    }
    for (int member = 0; member < members_; ++member)
      take(member, Block<T>{&rows_[member * block.length], block.length, first, end});
    return block.next();
  }

 private:
  static constexpr int kLength = 32;

  Folder<T> folder_;
  const Task& task_;
  int members_;
  Scratch<Estimate<Vector<T>>> rows_;
};

inline periods::Peak confirm_folded(const Task& task, const periods::Bars& bars,
                                    const periods::Candidate& candidate) {
  using periods::FineGrid;
  Folder<double> folder(&task, 1);
  Folder<double>::Frequencies frequencies;
  for (int i = 0; i < FineGrid::kSize; ++i)
    frequencies[i] = FineGrid::frequency(task, candidate, i);
  folder.fold(frequencies);
  periods::Peak fine[FineGrid::kSize];
  for (int row = 0, i = 0; row < Folder<double>::kRows; ++row) {
    const Vector<double> scores = folder.estimate(0, row).score;
    for (int lane = 0; lane < kLanes<double>; ++lane, ++i) fine[i] = {frequencies[i], scores[lane]};
  }
  return FineGrid::confirm(task, bars, fine);
}

}  // namespace epicycle::EPICYCLE_ISA
