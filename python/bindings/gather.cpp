#include "gather.hpp"

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/crew.hpp"
#include "runtime/host.hpp"
#include "runtime/require.hpp"

namespace epicycle::bindings {
namespace {

/// Valid while the array lives and is not resized.
std::optional<std::span<const double>> doubles_of(nb::handle array) {
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_ND | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return std::nullopt;
  }
  std::optional<std::span<const double>> doubles;
  if (view.ndim == 1 && std::string_view(view.format) == "d") {
    doubles.emplace(static_cast<const double*>(view.buf), view.shape[0]);
  }
  PyBuffer_Release(&view);
  return doubles;
}

}  // namespace

void lengths(const nb::list& arrays, const Flat<std::int64_t>& out) {
  require(arrays.size() == out.size(), "lengths: the output has the wrong size");
  for (std::size_t i = 0; i < out.size(); ++i) {
    const auto doubles = doubles_of(arrays[i]);
    out(i) = doubles ? std::ssize(*doubles) : -1;
  }
}

void concatenate(const nb::list& arrays, const Flat<double>& out) {
  // Each thread's share spans whole huge pages, which it is the first to touch.
  constexpr std::size_t kShare = std::size_t{1} << 19;
  std::vector<std::span<const double>> sources;
  std::vector<std::pair<std::size_t, std::size_t>> shares;  // The first source, and its place.
  std::size_t total = 0;
  for (const nb::handle array : arrays) {
    if (total >= shares.size() * kShare) shares.emplace_back(sources.size(), total);
    const auto doubles = doubles_of(array);
    if (!doubles) throw std::invalid_argument("concatenate: not an array of float64");
    total += sources.emplace_back(*doubles).size();
  }
  require(total == out.size(), "concatenate: the output has the wrong size");
  shares.emplace_back(sources.size(), total);
  Crew(host_threads(), {}, 1).for_each(std::ssize(shares) - 1, [&](std::int64_t share) {
    double* target = out.data() + shares[share].second;
    for (std::size_t i = shares[share].first; i < shares[share + 1].first; ++i) {
      target = std::ranges::copy(sources[i], target).out;
    }
  });
}

}  // namespace epicycle::bindings
