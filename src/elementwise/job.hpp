// One call, planned: which variant of the kernel it needs, and the numbers to run that with.
#pragma once

#include "elementwise/operands.hpp"
#include "elementwise/programs.hpp"

namespace epicycle::elementwise {

/// Every variant's entry takes a pointer for each array, and then these.
struct Words {
  /// Returns where they start.
  int add(std::span<const std::int64_t> more) {
    values.insert(values.end(), more.begin(), more.end());
    return static_cast<int>(values.size() - more.size());
  }

  int add(std::initializer_list<std::int64_t> more) {
    return add(std::span(more.begin(), more.size()));
  }

  /// The sizes, and then the steps of each argument along each axis.
  int add(const Loops& loops) {
    const int first = add(loops.sizes);
    add(loops.steps);
    return first;
  }

  Shape values;
};

/// A pass over `items` of work. On a GPU those are blocks. On the host, threads take runs of them.
struct Pass {
  std::int64_t items = 0;
  std::int64_t items_per_task = 1;
  int block_size = 0;
};

struct Job {
  /// Whatever the source depends on, besides the kernel's own text.
  std::string variant;
  Words words;
  Pass passes[2];  ///< The entry is told which it is running. The second may be empty.
  std::int64_t scratch_bytes = 0;
  double elements = 0;

  /// Adds to the variant.
  void note(std::int64_t fact) { variant += static_cast<char>(fact); }
};

/// Where the scalars and raw arrays' layouts are among the words, and what the pointers are like.
struct Interface {
  Interface(const Operands& operands, bool arrays_are_apart, Job& job);

  std::vector<int> word_of;  ///< By argument.
  bool apart;                ///< No two arrays overlap, unless both are only read.
};

/// In C order with no gaps.
bool is_packed(const Array& array);

/// Shared by both kinds of kernel.
class Kernel::Definition {
 public:
  explicit Definition(const Declaration& declaration) : signature(declaration) {}
  virtual ~Definition() = default;

  /// Checks the shapes, and makes any outputs that are missing.
  virtual void shape(Operands& operands, const CallOptions& options) const = 0;

  /// Whether an input may be the very array of an output, since each element is read first.
  [[nodiscard]] virtual bool works_in_place() const = 0;

  /// Fills in the job. If `source` is not null, it gets the variant's source.
  virtual void plan(const Operands& operands, const CallOptions& options, bool on_gpu, bool apart,
                    Job& job, std::string* source) const = 0;

  /// The user's pieces of code, under the names that the source's #line marks give them.
  std::vector<std::pair<const char*, std::string>> pieces;
  Signature signature;
  mutable Programs programs;
};

}  // namespace epicycle::elementwise
