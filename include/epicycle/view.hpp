#pragma once

#include <complex>
#include <cstdint>
#include <ranges>
#include <span>

#include "epicycle/device.hpp"

namespace epicycle {

/// A packed array in the host's memory or a GPU's.
///
/// With Device::Kind::automatic, an operator runs where its arrays are. Given a GPU, it copies host
/// arrays there and back.
template <class T>
struct View {
  T* data = nullptr;
  std::int64_t size = 0;
  int gpu = kHost;

  View() = default;
  View(T* first, std::int64_t count, int on_gpu = kHost) : data(first), size(count), gpu(on_gpu) {}

  /// From a vector, a span or an array.
  template <class Range>
    requires std::is_constructible_v<std::span<T>, Range&>
  View(Range&& range)  // NOLINT(*-explicit-constructor, bugprone-forwarding-reference-overload)
      : data(std::ranges::data(range)), size(std::ranges::ssize(range)) {}

  template <class U>
    requires std::is_same_v<T, const U>
  View(View<U> writable)  // NOLINT(*-explicit-constructor)
      : data(writable.data), size(writable.size), gpu(writable.gpu) {}
};

}  // namespace epicycle
