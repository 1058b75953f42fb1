#pragma once

#include <atomic>
#include <memory>

namespace epicycle {

/// A value built on first use. It takes no lock, which a fork could leave held:
/// if two threads race, both build it and one copy is dropped.
template <class T>
class Once {
 public:
  constexpr Once() = default;
  Once(const Once&) = delete;
  Once& operator=(const Once&) = delete;
  ~Once() { delete value_.load(); }

  template <class Build>
  const T& get(Build build) {
    const T* known = value_.load(std::memory_order_acquire);
    if (known != nullptr) return *known;
    auto built = std::make_unique<const T>(build());
    return value_.compare_exchange_strong(known, built.get()) ? *built.release() : *known;
  }

 private:
  std::atomic<const T*> value_ = nullptr;
};

}  // namespace epicycle
