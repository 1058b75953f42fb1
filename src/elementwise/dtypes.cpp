#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "elementwise/signature.hpp"

namespace epicycle::elementwise {
namespace {

struct Description {
  const char* name;
  const char* in_source;
  int size;
};

constexpr Description kTypes[] = {{"bool", "bool", 1},
                                  {"int8", "signed char", 1},
                                  {"int16", "short", 2},
                                  {"int32", "int", 4},
                                  {"int64", "long long", 8},
                                  {"uint8", "unsigned char", 1},
                                  {"uint16", "unsigned short", 2},
                                  {"uint32", "unsigned", 4},
                                  {"uint64", "unsigned long long", 8},
                                  {"float16", "float16", 2},
                                  {"float32", "float", 4},
                                  {"float64", "double", 8},
                                  {"complex64", "complex<float>", 8},
                                  {"complex128", "complex<double>", 16}};

/// Rounded to nearest, and to even on a tie.
std::uint16_t half_bits(double x) {
  constexpr int kFractionBits = 10;
  constexpr int kLeastExponent = -14;
  constexpr double kInfinite = 0x7C00;
  const double size = std::min(std::abs(x), 1e6);
  const int exponent = size > 0 ? std::max(std::ilogb(size), kLeastExponent) : kLeastExponent;
  // The leading one carries into the exponent, which also makes subnormals come out right.
  const double bits = ((exponent - kLeastExponent) << kFractionBits) +
                      std::nearbyint(std::ldexp(size, kFractionBits - exponent));
  return (std::signbit(x) ? 0x8000 : 0) |
         (std::isnan(x) ? 0x7E00 : static_cast<int>(std::min(bits, kInfinite)));
}

template <class T>
bool put(T value, void* target) {
  std::memcpy(target, &value, sizeof value);
  return true;
}

template <class T, class From>
bool put_integer(From value, void* target) {
  if constexpr (std::is_integral_v<From>) {
    return std::in_range<T>(value) && put(static_cast<T>(value), target);
  } else {
    using Limits = std::numeric_limits<T>;
    return std::trunc(value) >= static_cast<double>(Limits::min()) &&
           value < std::ldexp(1, Limits::digits) && put(static_cast<T>(value), target);
  }
}

template <class From>
bool cast_real(From value, DType dtype, void* target) {
  const auto real = static_cast<double>(value);
  switch (dtype) {
    case DType::boolean:
      return put(value != 0, target);
    case DType::int8:
      return put_integer<std::int8_t>(value, target);
    case DType::int16:
      return put_integer<std::int16_t>(value, target);
    case DType::int32:
      return put_integer<std::int32_t>(value, target);
    case DType::int64:
      return put_integer<std::int64_t>(value, target);
    case DType::uint8:
      return put_integer<std::uint8_t>(value, target);
    case DType::uint16:
      return put_integer<std::uint16_t>(value, target);
    case DType::uint32:
      return put_integer<std::uint32_t>(value, target);
    case DType::uint64:
      return put_integer<std::uint64_t>(value, target);
    case DType::float16:
      return put(half_bits(real), target);
    case DType::float32:
      return put(static_cast<float>(value), target);
    case DType::float64:
      return put(real, target);
    default:
      return cast(std::complex<double>(real), dtype, target);
  }
}

}  // namespace

const char* name_of(DType dtype) { return kTypes[static_cast<int>(dtype)].name; }
const char* type_name(DType dtype) { return kTypes[static_cast<int>(dtype)].in_source; }
int size_of(DType dtype) { return kTypes[static_cast<int>(dtype)].size; }

bool cast(const Scalar& scalar, DType dtype, void* target) {
  return std::visit(
      [&]<class From>(From value) {
        if constexpr (std::is_arithmetic_v<From>) {
          return cast_real(value, dtype, target);
        } else {
          return dtype == DType::complex64 ? put(std::complex<float>(value), target)
                                           : dtype == DType::complex128 && put(value, target);
        }
      },
      scalar);
}

}  // namespace epicycle::elementwise
