#include "runtime/cpu/scratch.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <new>
#include <vector>

namespace epicycle {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr std::size_t kLargestKept = 2 * kHugePage;

/// A thread's free blocks, by the power of two that is their size.
class Shelves {
 public:
  Shelves() = default;
  Shelves(const Shelves&) = delete;
  Shelves& operator=(const Shelves&) = delete;
  ~Shelves() {
    for (const auto& shelf : shelves_) {
      for (void* block : shelf) std::free(block);
    }
  }

  std::vector<void*>& of(std::size_t bytes) { return shelves_[std::countr_zero(bytes)]; }

 private:
  std::array<std::vector<void*>, std::countr_zero(kLargestKept) + 1> shelves_;
};

thread_local Shelves shelves;

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  const std::size_t alignment = bytes >= kHugePage ? kHugePage : kAlignment;
  const std::size_t whole =
      (std::max<std::size_t>(bytes, 1) + alignment - 1) / alignment * alignment;
  void* memory = std::aligned_alloc(alignment, whole);
  if (memory == nullptr) throw std::bad_alloc();
  if (bytes >= kHugePage) madvise(memory, whole, MADV_HUGEPAGE);
  return memory;
}

ScratchBlock::ScratchBlock(std::size_t bytes)
    : bytes_(bytes > kLargestKept ? bytes : std::bit_ceil(std::max(bytes, kAlignment))) {
  if (bytes_ <= kLargestKept && !shelves.of(bytes_).empty()) {
    data_ = shelves.of(bytes_).back();
    shelves.of(bytes_).pop_back();
    return;
  }
  data_ = allocate_aligned(bytes_);
}

ScratchBlock::~ScratchBlock() {
  if (bytes_ <= kLargestKept) {
    shelves.of(bytes_).push_back(data_);
  } else {
    std::free(data_);
  }
}

}  // namespace epicycle
