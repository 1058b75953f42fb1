// A call's arguments once they are typed and broadcast, and the loops over them.
#pragma once

#include "elementwise/signature.hpp"

namespace epicycle::elementwise {

/// A nest of loops, the innermost last, with each argument's steps in elements.
struct Loops {
  Loops(std::size_t arguments, Shape of_sizes)
      : sizes(std::move(of_sizes)), width(arguments), steps(arguments * sizes.size()) {}

  [[nodiscard]] int rank() const { return static_cast<int>(sizes.size()); }
  [[nodiscard]] std::int64_t count() const;
  [[nodiscard]] std::int64_t& step(std::size_t argument, int axis) {
    return steps[axis * width + argument];
  }
  [[nodiscard]] std::int64_t step(std::size_t argument, int axis) const {
    return steps[axis * width + argument];
  }

  void swap(int a, int b);

  /// Makes one loop of neighbours that every argument runs straight through. At least one is left.
  void merge();

  Shape sizes;
  std::size_t width;
  Shape steps;
};

struct Operands {
  /// Binds the types, and fills in the strides. The outputs may still be missing.
  Operands(const Signature& of, std::vector<Argument> given, const CallOptions& options);

  [[nodiscard]] const std::string& name() const { return signature.declaration.name; }
  [[nodiscard]] std::size_t size() const { return signature.parameters.size(); }
  [[nodiscard]] const Parameter& parameter(std::size_t k) const { return signature.parameters[k]; }
  [[nodiscard]] DType dtype(std::size_t k) const {
    return Signature::type_of(parameter(k), placeholders);
  }

  /// Null for a scalar, or an output that is missing.
  [[nodiscard]] const Array* array(std::size_t k) const {
    return k < arguments.size() ? std::get_if<Array>(&arguments[k]) : nullptr;
  }

  /// Null for those, and for a raw array.
  [[nodiscard]] const Array* looped(std::size_t k) const {
    return parameter(k).raw ? nullptr : array(k);
  }

  /// Of the first `count` arguments that are looped over, if there are any.
  [[nodiscard]] std::optional<Shape> broadcast(std::size_t count) const;

  /// Checks the outputs, or makes them.
  void complete(const Shape& shape, const CallOptions& options);

  /// Along an axis of a shape of `rank` axes that argument k broadcasts to.
  [[nodiscard]] std::int64_t step(std::size_t k, int axis, int rank) const;

  /// Whether every offset within an array fits in 31 bits.
  [[nodiscard]] bool are_small() const;

  const Signature& signature;
  std::vector<Argument> arguments;
  Placeholders placeholders;
};

/// The bytes from an array's lowest element to the end of its highest.
std::span<const std::byte> extent_of(const Array& array);

std::string text_of(const Shape& shape);

}  // namespace epicycle::elementwise
