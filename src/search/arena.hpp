#pragma once

#include <algorithm>
#include <cstddef>
#include <span>

#include "search/task.hpp"

namespace epicycle::periods {

/// Hands out pieces of one block, which a back end uploads whole.
class Arena {
 public:
  explicit Arena(std::span<std::byte> memory) : memory_(memory) {}

  template <class T>
  T* take(std::size_t count) {
    T* piece = reinterpret_cast<T*>(memory_.data() + used_);
    used_ += round_up(count * sizeof(T), sizeof(double));
    return piece;
  }

  /// One of a Curve's arrays.
  double* take_padded(int size) {
    auto* column = take<double>(size + Curve::kPadding);
    std::fill_n(column + size, Curve::kPadding, 0.0);
    return column;
  }

  [[nodiscard]] std::span<const std::byte> used() const { return memory_.first(used_); }

 private:
  std::span<std::byte> memory_;
  std::size_t used_ = 0;
};

}  // namespace epicycle::periods
