#include "search/statistics/statistic.hpp"

#include "runtime/require.hpp"

namespace epicycle::periods {
namespace {

Statistic flatten(const LombScargle& method) {
  require(method.nterms == 1, "LombScargle: nterms must be 1, not ", method.nterms);
  const bool centred = method.fit_mean || method.center_data;
  return {centred ? Treatment::centred : Treatment::raw, method.fit_mean, method.normalization};
}

}  // namespace

Statistic statistic_of(const Method& method) {
  return std::visit([](const auto& chosen) { return flatten(chosen); }, method);
}

}  // namespace epicycle::periods

void epicycle::check(const Method& method) { periods::statistic_of(method); }
