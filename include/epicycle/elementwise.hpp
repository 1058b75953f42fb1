// Kernels from a line of C++, compiled when they are first called: by NVRTC for arrays on a GPU,
// and by the system's compiler for arrays on the host. The language is that of CuPy's kernels.
//
//   const ElementwiseKernel product({.in = "T x, T y", .out = "T z"}, {.operation = "z = x * y"});
//   product({Array::of(View(x)), Scalar(2.0), Array::of(View(z))});
//
// On a GPU a call is queued on Execution::stream, and returns at once.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "epicycle/view.hpp"

namespace epicycle::elementwise {

enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  float32,
  float64,
  complex64,
  complex128,
};

/// NumPy's.
const char* name_of(DType dtype);
int size_of(DType dtype);

template <class T>
constexpr DType dtype_of() {
  constexpr int kLog = sizeof(T) == 1 ? 0 : sizeof(T) == 2 ? 1 : sizeof(T) == 4 ? 2 : 3;
  if constexpr (std::is_same_v<T, bool>) return DType::boolean;
  if constexpr (std::is_floating_point_v<T>) return kLog == 2 ? DType::float32 : DType::float64;
  if constexpr (!std::is_arithmetic_v<T>)
    return sizeof(T) == 8 ? DType::complex64 : DType::complex128;
  return static_cast<DType>(static_cast<int>(std::is_signed_v<T> ? DType::int8 : DType::uint8) +
                            kLog);
}

using Shape = std::vector<std::int64_t>;

struct Array {
  void* data = nullptr;
  DType dtype = DType::float64;
  Shape shape;
  Shape strides;  ///< In elements. Empty means packed, in C order.
  int gpu = kHost;

  /// In one dimension, unless a shape is given.
  template <class T>
  static Array of(View<T> view, const Shape& shape = {}) {
    using Plain = std::remove_const_t<T>;
    return {const_cast<Plain*>(view.data),
            dtype_of<Plain>(),
            shape.empty() ? Shape{view.size} : shape,
            {},
            view.gpu};
  }
};

/// It is cast to its parameter's type, and binds no placeholder.
using Scalar = std::variant<std::int64_t, std::uint64_t, double, std::complex<double>>;
using Argument = std::variant<Array, Scalar>;

/// The compiler has refused the user's code. The message quotes the line.
class CompileError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

struct Declaration {
  /// Each is a list of `[raw] type name`. A type is a dtype's name, or one letter as a placeholder.
  std::string in;
  std::string out;
  std::string name = "kernel";
  std::string preamble;  ///< At file scope.
  /// For NVRTC. The host's compiler gets only -D, -U, -I and -std.
  std::vector<std::string> options;
  bool reduce_dims = true;  ///< If false, _ind.get() has an index for each of the arrays' axes.
};

struct CallOptions {
  /// Binds placeholders that no array does. The letter 0 stands for the first output's.
  std::vector<std::pair<char, DType>> dtypes;
  /// Makes each output that the call was not given.
  std::function<Array(DType, const Shape&)> allocate;
  /// The device matters only if there are no arrays, and automatic is then the CPU.
  Execution execution;

  std::optional<std::int64_t> size;  ///< Elementwise: of the loop, if no array gives it.
  int block_size = 0;                ///< Elementwise: 0 leaves it to the library.

  std::optional<std::vector<int>> axes;  ///< Reduction: by default, all.
  bool keepdims = false;
};

class Kernel {
 public:
  /// The inputs, and then all of the outputs or none. Threads may call at once.
  void operator()(std::vector<Argument> arguments, const CallOptions& options = {}) const;

  /// What that call would compile: for the CPU, or for a GPU of an `architecture` such as 90. The
  /// arrays may be anywhere, and no GPU is needed.
  [[nodiscard]] std::string source(std::vector<Argument> arguments, const CallOptions& options = {},
                                   int architecture = 0) const;

  /// Compiles that into the disk cache, and runs nothing.
  void compile(std::vector<Argument> arguments, const CallOptions& options = {},
               int architecture = 0) const;

  [[nodiscard]] int inputs() const;
  [[nodiscard]] int outputs() const;

  class Definition;

 protected:
  explicit Kernel(std::shared_ptr<const Definition> definition)
      : definition_(std::move(definition)) {}

 private:
  std::shared_ptr<const Definition> definition_;
};

/// Runs `operation` for each element of the arrays, which broadcast unless they are raw. `i` is the
/// flat index, and `_ind.size()` the count. Inputs are read before any output is written.
class ElementwiseKernel : public Kernel {
 public:
  struct Body {
    std::string operation;
    std::string loop_prep;   ///< Once in each thread, before its elements...
    std::string after_loop;  ///< ...and after them.
  };

  ElementwiseKernel(const Declaration& declaration, const Body& body);
};

/// The order of the reduction follows from the shapes alone, so results repeat exactly.
class ReductionKernel : public Kernel {
 public:
  struct Body {
    std::string map;     ///< An expression in the inputs.
    std::string reduce;  ///< An expression in `a` and `b`. It must be associative and commutative.
    std::string post_map;  ///< Assigns the outputs from `a`.
    std::string identity;
    std::string reduce_type;  ///< By default, the first output's.
  };

  ReductionKernel(const Declaration& declaration, const Body& body);
};

}  // namespace epicycle::elementwise
