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

nb::object concatenate(const nb::list& arrays, const Flat<std::int64_t>& lengths,
                       const nb::callable& allocate) {
  require(arrays.size() == lengths.size(), "concatenate: there must be a length for each array");
  // Each thread's share spans whole huge pages, which it is the first to touch.
  constexpr std::size_t kShare = std::size_t{1} << 18;
  std::vector<std::span<const double>> sources;
  std::vector<std::pair<std::size_t, std::size_t>> shares;  // The first source, and its place.
  std::size_t total = 0;
  for (std::size_t i = 0; i < lengths.size(); ++i) {
    if (total >= shares.size() * kShare) shares.emplace_back(sources.size(), total);
    const auto doubles = doubles_of(arrays[i]);
    lengths(i) = doubles ? std::ssize(*doubles) : -1;
    if (doubles) total += sources.emplace_back(*doubles).size();
  }
  if (sources.size() < lengths.size()) return nb::none();
  shares.emplace_back(sources.size(), total);

  nb::object joined = allocate(total);
  const auto out = nb::cast<Flat<double>>(joined, false);
  Crew(host_threads(), {}, 1).for_each(std::ssize(shares) - 1, [&](std::int64_t share) {
    double* target = out.data() + shares[share].second;
    for (std::size_t i = shares[share].first; i < shares[share + 1].first; ++i) {
      target = std::ranges::copy(sources[i], target).out;
    }
  });
  return joined;
}

}  // namespace epicycle::bindings
