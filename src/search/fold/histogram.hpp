// A trial's histograms, as the binned statistics read them.
#pragma once

#include "runtime/logarithm.hpp"
#include "search/column.hpp"
#include "search/fold/layout.hpp"

namespace epicycle::periods {

template <class V>
EPICYCLE_INLINE V n_log2_n(const V& n) {
  return n * binary_logarithm(larger(n, splat<V>(1)));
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
    const int used = layout_.cell_sum == FoldLayout::kUnused ? layout_.tallies * layout_.bins
                                                             : layout_.cell_sum + 1;
    for (int i = 0; i < used; ++i) column_[i] = Cell{};
  }

  /// Calls visit(bin, first, second) with two tallies of each bin and the `overlap` - 1 before it.
  template <Tally First, Tally Second, class Visit>
  EPICYCLE_INLINE void each_bin(int overlap, Visit visit) const {
    const Reader<First> read_first(folding_);
    const Reader<Second> read_second(folding_);
    const int bins = layout_.bins;
    with_window(overlap, [&](auto window) {
      auto first = window(layout_.start[First]);
      auto second = window(layout_.start[Second]);
      in_batches(bins, [&]<int Count>(int bin, Batch<Count>) {
        for (int i = bin; i < bin + Count; ++i)
          visit(i, read_first(first.at(i)), read_second(second.at(i)));
      });
    });
  }

  /// Replaces a tally with the bits of its running sums, as Reals. A bin's sum stops short of it.
  /// Returns where they are, and the whole sum.
  template <Tally Which>
  EPICYCLE_INLINE Cells accumulate(Real& total) const {
    const Reader<Which> read(folding_);
    const Cells cells = column_ + layout_.start[Which];
    Cell sum{};
    in_batches(layout_.bins, [&]<int Count>(int bin, Batch<Count>) {
      Cell own[Count];
      for (int i = 0; i < Count; ++i) own[i] = cells[bin + i];
      for (int i = 0; i < Count; sum += own[i++]) cells[bin + i] = bit_cast<Cell>(read(sum));
    });
    total = read(sum);
    return cells;
  }

  /// Call when a level's points have all been added.
  EPICYCLE_INLINE void close_level(int level, int overlap) const {
    const Reader<kCounts> read(folding_);
    const int bins = layout_.bins;
    const Cells previous = column_ + layout_.previous;
    const Cells cells = joint() + level * bins;
    const bool held = !kPacked && layout_.joint != FoldLayout::kUnused;
    Real sum = cell_sum();
    with_window(overlap, [&](auto window) {
      auto counts = window(layout_.start[kCounts]);
      in_batches(bins, [&]<int Count>(int bin, Batch<Count>) {
        Cell now[Count];
        Cell added[Count];
        for (int i = 0; i < Count; ++i) {
          now[i] = counts.at(bin + i);
          added[i] = now[i] - previous[bin + i];
        }
        for (int i = 0; i < Count; ++i) {
          previous[bin + i] = now[i];
          if (held) {
            cells[bin + i] = added[i];
          } else {
            sum += n_log2_n(read(added[i]));
          }
        }
      });
    });
    column_[layout_.cell_sum] = bit_cast<Cell>(sum);
  }

  /// Σ n log₂ n over the cells of phase and level, unless the joint histogram holds them instead.
  [[nodiscard]] EPICYCLE_INLINE Real cell_sum() const {
    return bit_cast<Real>(column_[layout_.cell_sum]);
  }

 private:
  template <int Count>
  using Batch = std::integral_constant<int, Count>;

  /// A few bins at a time, so that their loads are in flight together.
  template <class Body>
  EPICYCLE_INLINE static void in_batches(int bins, Body body) {
    constexpr int kAtOnce = 5;
    int bin = 0;
    EPICYCLE_ROLLED
    for (; bin + kAtOnce <= bins; bin += kAtOnce) body(bin, Batch<kAtOnce>{});
    EPICYCLE_ROLLED
    for (; bin < bins; ++bin) body(bin, Batch<1>{});
  }

  struct SingleBins {
    Cells cells;

    [[nodiscard]] EPICYCLE_INLINE Cell at(int bin) const { return cells[bin]; }
  };

  /// Sums neighbouring cells around the circle. Bins are asked for in order.
  struct OverlappingBins {
    Cells cells;
    int bins;
    int overlap;
    Cell sum{};

    [[nodiscard]] EPICYCLE_INLINE Cell before(int bin, int back) const {
      return cells[bin - back + (bin < back ? bins : 0)];
    }

    EPICYCLE_INLINE Cell at(int bin) {
      // Only integers can slide: in floats, a heavy cell would leave its rounding in a light
      // window.
      if (kPacked && bin > 0) return sum += cells[bin] - before(bin, overlap);
      sum = cells[bin];
      for (int back = 1; back < overlap; ++back) sum += before(bin, back);
      return sum;
    }
  };

  /// Calls body(window), where window(start) reads the tally at that place in the column.
  template <class Body>
  EPICYCLE_INLINE void with_window(int overlap, Body body) const {
    if (overlap == 1) {
      body([&](int start) { return SingleBins{column_ + start}; });
    } else {
      body([&](int start) { return OverlappingBins{column_ + start, layout_.bins, overlap}; });
    }
  }

  /// From a tally's cell to its value.
  template <Tally Which>
  class Reader {
   public:
    EPICYCLE_INLINE explicit Reader(const Folding& folding)
        : count_mask_(~0U >> (32 - folding.count_bits)),
          below_(Which == kValues ? folding.count_bits % 32 : 0),
          unit_(folding.unit[Which]) {}

    EPICYCLE_INLINE Real operator()(const Cell& cell) const {
      if constexpr (!kPacked) {
        return cell;
      } else if constexpr (Which == kCounts) {
        return converted<Real>(bit_cast<Signed>(cell & count_mask_));
      } else {
        return converted<Real>(bit_cast<Signed>(cell) >> below_) * unit_;
      }
    }

   private:
    using Signed = Lanes<std::int32_t, Cell>;

    std::uint32_t count_mask_;
    int below_;
    float unit_;
  };

  Cells column_;
  const FoldLayout& layout_;
  const Folding& folding_;
};

}  // namespace epicycle::periods
