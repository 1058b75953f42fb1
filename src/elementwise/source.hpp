// The pieces of source that both kinds of kernel are written from. Their own names start with _.
#pragma once

#include "elementwise/job.hpp"
#include "runtime/require.hpp"

namespace epicycle::elementwise {

class Source {
 public:
  /// Starts with the prelude, the placeholders and the preamble. `_index` is as narrow as `small`
  /// allows.
  Source(const Operands& operands, const Interface& interface, bool on_gpu, bool small);

  template <class... Parts>
  void line(const Parts&... parts) {
    text_ += describe(parts...) + "\n";
  }

  /// Code of the user's, so marked that a compiler's errors give its own lines.
  void quote(const char* name, const std::string& code);

  /// Opens the function, whose arguments are `_p0`..., `_w.at[]`, `_scratch` and `_pass`, and on
  /// the host `_begin` and `_end`. It declares the scalars and raw arrays under the user's names.
  void open(const Job& job, int block_size);

  /// Declares `_o0`... as the offsets of the arguments in `which` at a flat `index` of the loops
  /// whose words start at `first`. The index counts the last loop in runs of `run`.
  void offsets(const Loops& loops, int first, const std::vector<std::size_t>& which,
               const std::string& index, int run = 1, const char* prefix = "_o");

  /// An argument's step along an axis: a constant if that is 0 or 1 in the last loop.
  [[nodiscard]] static std::string step(const Loops& loops, int first, std::size_t k, int axis);

  [[nodiscard]] const char* type(std::size_t k) const { return type_name(operands_.dtype(k)); }

  /// The arguments that are looped over, from among the inputs, the outputs or both.
  [[nodiscard]] std::vector<std::size_t> looped(bool inputs, bool outputs) const;

  std::string closed();

 private:
  const Operands& operands_;
  const Interface& interface_;
  bool on_gpu_;
  std::string text_;
};

/// What Source::step will make of the last loop's steps.
void note_steps(const Loops& loops, Job& job);

/// The function that a variant is entered by.
std::string entry_name(const Signature& signature);

}  // namespace epicycle::elementwise
