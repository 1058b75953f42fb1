#include "epicycle/cleaning.hpp"
#include "runtime/require.hpp"
#include "search/cleaning/bands.hpp"
#include "search/prepare/batch.hpp"

namespace epicycle {

void supply_missing_errors(const Curves& curves, std::span<double> errors) {
  using namespace periods;
  validate(curves, "supply_missing_errors");
  require(curves.gpu == kHost && errors.size() == curves.value.size(),
          "supply_missing_errors: the curves must be on the host, with an error for each point");
  for (std::int64_t curve = 0; curve < curves.size(); ++curve) {
    const std::int64_t begin = curves.offsets[curve];
    const auto own = errors.subspan(begin, curves.offsets[curve + 1] - begin);
    const auto usable = std::ranges::count_if(own, is_usable_error);
    if (usable == 0) std::ranges::fill(own, 1.0);
    if (usable == 0 || usable == std::ssize(own)) continue;
    for_each_band(curves, curve, [&](Indices band) {
      if (std::ranges::any_of(band, [&](std::int64_t i) { return is_usable_error(errors[i]); }))
        return;
      const double scatter = spread_of(curves.value, band).scatter;
      for (const std::int64_t i : band) errors[i] = scatter;
    });
  }
}

}  // namespace epicycle
