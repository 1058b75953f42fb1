#include "elementwise/operands.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/require.hpp"

namespace epicycle::elementwise {
namespace {

constexpr double kMostElements = 0x1p62;

void fill_in_strides(Array& array, const std::string& kernel) {
  require(std::ranges::all_of(array.shape, [](std::int64_t size) { return size >= 0; }) &&
              (array.strides.empty() || array.strides.size() == array.shape.size()),
          kernel, ": an array needs sizes that are not negative, and a stride for each");
  if (!array.strides.empty()) return;
  array.strides.resize(array.shape.size());
  std::exclusive_scan(array.shape.rbegin(), array.shape.rend(), array.strides.rbegin(),
                      std::int64_t{1}, std::multiplies());
}

}  // namespace

std::int64_t Loops::count() const {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
}

void Loops::swap(int a, int b) {
  std::swap(sizes[a], sizes[b]);
  for (std::size_t k = 0; k < width; ++k) std::swap(step(k, a), step(k, b));
}

void Loops::merge() {
  int kept = 0;
  for (int axis = 0; axis < rank(); ++axis) {
    if (sizes[axis] == 1) continue;
    bool continues = kept > 0;
    for (std::size_t k = 0; continues && k < width; ++k)
      continues = step(k, kept - 1) == step(k, axis) * sizes[axis];
    if (continues) sizes[axis] *= sizes[--kept];
    swap(kept++, axis);
  }
  sizes.resize(std::max(kept, 1), 1);
  steps.resize(sizes.size() * width);
}

Operands::Operands(const Signature& of, std::vector<Argument> given, const CallOptions& options)
    : signature(of), arguments(std::move(given)) {
  require(arguments.size() == size() || std::ssize(arguments) == of.inputs, name(), " takes ",
          of.inputs, " inputs, and then all ", size() - of.inputs, " outputs or none, not ",
          arguments.size(), " arguments");
  placeholders = of.bind(arguments, options.dtypes);
  for (Argument& argument : arguments) {
    if (auto* own = std::get_if<Array>(&argument)) fill_in_strides(*own, name());
  }
}

std::optional<Shape> Operands::broadcast(std::size_t count) const {
  std::optional<Shape> shape;
  bool fits = true;
  for (std::size_t k = 0; k < count; ++k) {
    const Array* own = looped(k);
    if (own == nullptr) continue;
    if (!shape) shape = own->shape;
    if (own->shape.size() > shape->size())
      shape->insert(shape->begin(), own->shape.size() - shape->size(), 1);
    auto whole = shape->rbegin();
    for (auto size = own->shape.rbegin(); size != own->shape.rend(); ++size, ++whole) {
      if (*whole == 1) *whole = *size;
      fits &= *size == 1 || *size == *whole;
    }
  }
  if (!fits) {
    std::string shapes;
    for (std::size_t k = 0; k < count; ++k) {
      if (looped(k) != nullptr)
        shapes +=
            describe(shapes.empty() ? "" : ", ", parameter(k).name, " ", text_of(looped(k)->shape));
    }
    require(false, name(), ": these shapes do not broadcast: ", shapes);
  }
  require(!shape ||
              std::accumulate(shape->begin(), shape->end(), 1.0, std::multiplies()) < kMostElements,
          name(), ": the arrays broadcast to over 2^62 elements");
  return shape;
}

void Operands::complete(const Shape& shape, const CallOptions& options) {
  for (std::size_t k = signature.inputs; k < size(); ++k) {
    if (k == arguments.size()) {
      require(options.allocate != nullptr, name(), ": give the outputs, or a way to allocate them");
      fill_in_strides(std::get<Array>(arguments.emplace_back(options.allocate(dtype(k), shape))),
                      name());
    }
    const Array* own = looped(k);
    if (own == nullptr) continue;
    if (own->shape != shape)
      require(false, name(), ": ", parameter(k).name, " must have the shape ", text_of(shape),
              ", not ", text_of(own->shape));
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      require(shape[axis] <= 1 || own->strides[axis] != 0 || extent_of(*own).empty(), name(),
              ": the output ", parameter(k).name,
              " is broadcast, so its elements are not distinct");
    }
  }
}

std::int64_t Operands::step(std::size_t k, int axis, int rank) const {
  const Array* own = looped(k);
  const auto its_axis = own == nullptr ? -1 : axis - (rank - std::ssize(own->shape));
  return its_axis < 0 || own->shape[its_axis] == 1 ? 0 : own->strides[its_axis];
}

bool Operands::are_small() const {
  for (std::size_t k = 0; k < size(); ++k) {
    if (looped(k) != nullptr &&
        extent_of(*looped(k)).size() / size_of(looped(k)->dtype) >= (1U << 31))
      return false;
  }
  return true;
}

std::span<const std::byte> extent_of(const Array& array) {
  std::int64_t low = 0;
  std::int64_t high = 0;
  for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
    if (array.shape[axis] == 0) return {};
    (array.strides[axis] < 0 ? low : high) += (array.shape[axis] - 1) * array.strides[axis];
  }
  const int size = size_of(array.dtype);
  return {static_cast<const std::byte*>(array.data) + low * size,
          static_cast<std::size_t>((high - low + 1) * size)};
}

std::string text_of(const Shape& shape) {
  std::string text;
  for (const std::int64_t size : shape) text += describe(text.empty() ? "" : ", ", size);
  return "(" + text + (shape.size() == 1 ? ",)" : ")");
}

}  // namespace epicycle::elementwise
