#pragma once

#include <cstddef>

#include "runtime/lanes.hpp"

namespace epicycle::periods {

/// Hands out aligned pieces of one block. With no block, it only measures.
class Arena {
 public:
  static constexpr int kAlignment = 16;

  EPICYCLE_INLINE explicit Arena(std::byte* block = nullptr) : block_(block) {}

  template <class T>
  EPICYCLE_INLINE T* take(std::size_t count) {
    const std::size_t offset = used_;
    used_ += round_up(count * sizeof(T), kAlignment);
    return block_ == nullptr ? nullptr : reinterpret_cast<T*>(block_ + offset);
  }

  /// With the elements from `first_zero` on set to 0.
  template <class T>
  EPICYCLE_INLINE T* take_zeroed(std::size_t count, std::size_t first_zero = 0) {
    T* piece = take<T>(count);
    for (std::size_t i = first_zero; i < count; ++i) piece[i] = T{};
    return piece;
  }

  [[nodiscard]] EPICYCLE_INLINE std::size_t used() const { return used_; }

 private:
  std::byte* block_;
  std::size_t used_ = 0;
};

}  // namespace epicycle::periods
