// A trial's histograms, as the binned statistics read them.
#pragma once

#include "runtime/logarithm.hpp"
#include "search/fold/layout.hpp"

namespace epicycle::periods {

/// Every Stride-th Cell. A Cell is one trial's on a GPU, and a vector of trials' on a CPU.
template <class Cell, int Stride>
struct Column {
  Cell* cells;

  EPICYCLE_INLINE Cell& operator[](int index) const { return cells[index * Stride]; }
  EPICYCLE_INLINE Column operator+(int index) const { return {cells + index * Stride}; }
};

template <class V>
EPICYCLE_INLINE V n_log_n(const V& n) {
  return n * logarithm(larger(n, splat<V>(1)));
}

/// The cells are 32-bit words of fixed-point sums, read as float32, or else float64 sums.
template <class Cell, int Stride>
class Histogram {
 public:
  static constexpr bool kPacked = std::is_integral_v<Scalar<Cell>>;
  using Real = Lanes<std::conditional_t<kPacked, float, double>, Cell>;
  using Cells = Column<Cell, Stride>;

  EPICYCLE_INLINE Histogram(Cell* column, const FoldLayout& layout, const Folding& folding)
      : column_{column}, layout_(layout), folding_(folding) {}

  [[nodiscard]] EPICYCLE_INLINE Cells joint() const { return column_ + layout_.joint; }
  [[nodiscard]] EPICYCLE_INLINE Cells workspace() const { return column_ + layout_.workspace; }

  /// The error that rounding to words has put into a tally: see Folding::rounding.
  [[nodiscard]] EPICYCLE_INLINE float rounding(Tally tally) const {
    return kPacked ? folding_.rounding[tally] : 0;
  }

  EPICYCLE_INLINE void clear() const {
    const int used = layout_.tallies + (layout_.previous == FoldLayout::kUnused ? 0 : 1);
    for (int i = 0; i < used * layout_.bins; ++i) column_[i] = Cell{};
  }

  /// Calls visit(bin, first, second) with two tallies of each bin and the `overlap` - 1 before it.
  template <Tally First, Tally Second, class Visit>
  EPICYCLE_INLINE void each_bin(int overlap, Visit visit) const {
    Window first(column_ + layout_.start[First], layout_.bins, overlap);
    Window second(column_ + layout_.start[Second], layout_.bins, overlap);
    for (int bin = 0; bin < layout_.bins; ++bin) {
      visit(bin, read<First>(first.at(bin)), read<Second>(second.at(bin)));
    }
  }

  /// Call when a level's points have all been added. Returns Σ n ln n over that level's cells.
  [[nodiscard]] EPICYCLE_INLINE Real close_level(int level, int overlap) const {
    constexpr int kAtOnce = 5;  // Loads that are in flight before a store could alias them.
    const int bins = layout_.bins;
    const Cells previous = column_ + layout_.previous;
    const int joint = layout_.joint;
    Window counts(column_ + layout_.start[kCounts], bins, overlap);
    Real sum{};
    const auto close = [&]<int Count>(int first, std::integral_constant<int, Count>) {
      Cell now[Count];
      Cell added[Count];
      for (int i = 0; i < Count; ++i) {
        now[i] = counts.at(first + i);
        added[i] = now[i] - previous[first + i];
      }
      for (int i = 0; i < Count; ++i) {
        previous[first + i] = now[i];
        if (!kPacked && joint != FoldLayout::kUnused) {
          column_[joint + level * bins + first + i] = added[i];
        } else {
          sum += n_log_n(read<kCounts>(added[i]));
        }
      }
    };
    int bin = 0;
    for (; bin + kAtOnce <= bins; bin += kAtOnce)
      close(bin, std::integral_constant<int, kAtOnce>{});
    for (; bin < bins; ++bin) close(bin, std::integral_constant<int, 1>{});
    return sum;
  }

 private:
  /// Sums `overlap` neighbouring cells, around the circle. Bins are asked for in order.
  class Window {
   public:
    EPICYCLE_INLINE Window(Cells cells, int bins, int overlap)
        : cells_(cells), bins_(bins), overlap_(overlap) {}

    EPICYCLE_INLINE Cell at(int bin) {
      if (overlap_ == 1) return cells_[bin];
      // Only integers can slide: in floats, a heavy cell would leave its rounding in a light
      // window.
      if (kPacked && bin > 0) return sum_ += cells_[bin] - before(bin, overlap_);
      sum_ = cells_[bin];
      for (int back = 1; back < overlap_; ++back) sum_ += before(bin, back);
      return sum_;
    }

   private:
    [[nodiscard]] EPICYCLE_INLINE Cell before(int bin, int back) const {
      return cells_[bin - back + (bin < back ? bins_ : 0)];
    }

    Cells cells_;
    int bins_;
    int overlap_;
    Cell sum_{};
  };

  template <Tally Which>
  [[nodiscard]] EPICYCLE_INLINE Real read(const Cell& cell) const {
    if constexpr (kPacked) {
      using Signed = Lanes<std::int32_t, Cell>;
      const int count_bits = folding_.count_bits;
      if constexpr (Which == kCounts) {
        return converted<Real>(bit_cast<Signed>(cell & ~0U >> (32 - count_bits)));
      } else {
        const int below = Which == kValues ? count_bits % 32 : 0;
        return converted<Real>(bit_cast<Signed>(cell) >> below) * folding_.unit[Which];
      }
    } else {
      return cell;
    }
  }

  Cells column_;
  const FoldLayout& layout_;
  const Folding& folding_;
};

}  // namespace epicycle::periods
