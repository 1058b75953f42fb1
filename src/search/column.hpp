#pragma once

#include "epicycle/detail/portable.hpp"

namespace epicycle::periods {

/// One trial's working memory: every Stride-th Cell. On a GPU the threads' columns are interleaved.
/// On a CPU they are not, and a Cell is a vector of trials'.
template <class Cell, int Stride = 1>
struct Column {
  Cell* cells;

  EPICYCLE_INLINE Cell& operator[](int index) const { return cells[index * Stride]; }
  EPICYCLE_INLINE Column operator+(int index) const { return {cells + index * Stride}; }
};

}  // namespace epicycle::periods
