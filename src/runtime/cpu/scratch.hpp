#pragma once

#include <cstddef>

namespace epicycle {

/// For std::free. It is aligned for any vector and, if large, on huge pages.
void* allocate_aligned(std::size_t bytes);

/// Uninitialised memory, aligned for any vector. A thread keeps its small blocks for reuse, since
/// faulting fresh pages in costs more than a short search.
class ScratchBlock {
 public:
  explicit ScratchBlock(std::size_t bytes);
  ~ScratchBlock();
  ScratchBlock(const ScratchBlock&) = delete;
  ScratchBlock& operator=(const ScratchBlock&) = delete;

  [[nodiscard]] void* data() const { return data_; }

 private:
  std::size_t bytes_;
  void* data_ = nullptr;
};

template <class T>
class Scratch {
 public:
  explicit Scratch(std::size_t count) : block_(count * sizeof(T)) {}

  [[nodiscard]] T* data() const { return static_cast<T*>(block_.data()); }
  T& operator[](std::ptrdiff_t index) const { return data()[index]; }

 private:
  ScratchBlock block_;
};

}  // namespace epicycle
