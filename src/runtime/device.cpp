#include "epicycle/device.hpp"

#include <algorithm>
#include <charconv>

#include "runtime/gpus.hpp"
#include "runtime/host.hpp"
#include "runtime/require.hpp"

namespace epicycle {

Device Device::parse(std::string_view name) {
  if (name == "auto") return {Kind::automatic};
  if (name == "cpu") return {Kind::cpu};
  if (name == "cuda") return {Kind::cuda};
  constexpr std::string_view kPrefix = "cuda:";
  int index = -1;
  if (name.starts_with(kPrefix)) {
    const auto number = name.substr(kPrefix.size());
    const char* end = std::to_address(number.end());
    if (std::from_chars(std::to_address(number.begin()), end, index).ptr != end) index = -1;
  }
  require(index >= 0, "device must be 'auto', 'cpu', 'cuda' or 'cuda:N', not '", name, "'");
  return {Kind::cuda, index};
}

std::string Device::name() const {
  if (kind == Kind::cuda) return "cuda:" + std::to_string(index);
  return kind == Kind::cpu ? "cpu" : "auto";
}

Device Device::resolved() const {
  if (kind == Kind::cpu) return *this;
  const auto& [gpus, why_none] = gpu_census();
  if (kind == Kind::automatic) {
    return gpus.empty() ? Device{Kind::cpu} : Device{Kind::cuda, gpus.front().index};
  }
  if (gpus.empty()) throw DeviceError(describe("device ", name(), " is unavailable: ", why_none));
  if (std::ranges::find(gpus, index, &Gpu::index) == gpus.end()) {
    throw DeviceError(describe("device ", name(),
                               " is unavailable: the last usable GPU is cuda:", gpus.back().index));
  }
  return *this;
}

SystemInfo system_info() {
  const auto& [gpus, why_none] = gpu_census();
  return {name_of(host_isa()), host_threads(), gpus, why_none};
}

}  // namespace epicycle
