// A kernel's parameters, and their types at one call.
#pragma once

#include "epicycle/elementwise.hpp"

namespace epicycle::elementwise {

struct Parameter {
  std::string name;
  bool raw = false;
  bool output = false;
  char placeholder = 0;  ///< Or else `dtype` is its type.
  DType dtype = DType::float64;
};

using Placeholders = std::vector<std::pair<char, DType>>;

struct Signature {
  explicit Signature(const Declaration& declared);

  /// From the call's dtypes, then its outputs, then its inputs. Nothing is promoted.
  [[nodiscard]] Placeholders bind(std::span<const Argument> arguments,
                                  const Placeholders& asked) const;

  [[nodiscard]] static DType type_of(const Parameter& parameter, const Placeholders& bound);

  Declaration declaration;
  std::vector<Parameter> parameters;
  int inputs = 0;
};

/// As the generated source spells it.
const char* type_name(DType dtype);

/// Writes the scalar as a value of that type, in at most 16 bytes. False if it cannot be one.
bool cast(const Scalar& scalar, DType dtype, void* target);

}  // namespace epicycle::elementwise
