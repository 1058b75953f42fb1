#include "runtime/host.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <string_view>
#include <thread>

#include "runtime/require.hpp"

namespace epicycle {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

Isa widest_isa() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::baseline;
  const bool wide = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                    __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return wide ? Isa::avx512 : Isa::avx2;
#else
  return Isa::baseline;
#endif
}

// A control group without a limit writes "max", which does not parse as a number.
std::int64_t container_cores() {
  std::int64_t quota = 0;
  std::int64_t period = 0;
  std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period;
  return period > 0 ? (quota + period - 1) / period : kUnlimited;
}

std::int64_t container_memory() {
  std::int64_t bytes = 0;
  std::ifstream("/sys/fs/cgroup/memory.max") >> bytes;
  return bytes > 0 ? bytes : kUnlimited;
}

}  // namespace

const char* name_of(Isa isa) {
  constexpr const char* kNames[] = {"baseline", "avx2", "avx512"};
  return kNames[static_cast<int>(isa)];
}

Isa host_isa() {
  const char* cap = std::getenv("EPICYCLE_ISA");  // NOLINT(concurrency-mt-unsafe)
  if (cap == nullptr || *cap == '\0') return widest_isa();
  for (const Isa isa : {Isa::baseline, Isa::avx2, Isa::avx512}) {
    if (std::string_view(cap) == name_of(isa)) return std::min(isa, widest_isa());
  }
  throw std::invalid_argument(
      describe("EPICYCLE_ISA must be baseline, avx2 or avx512, not '", cap, "'"));
}

int host_threads() {
  static const std::int64_t quota = container_cores();
  cpu_set_t allowed;
  const std::int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                                 ? CPU_COUNT(&allowed)
                                 : static_cast<int>(std::thread::hardware_concurrency());
  return static_cast<int>(std::max<std::int64_t>(1, std::min(cores, quota)));
}

std::int64_t host_memory() {
  static const std::int64_t installed =
      std::min(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE), container_memory());
  rlimit limit{};
  getrlimit(RLIMIT_AS, &limit);
  return static_cast<std::int64_t>(std::min<rlim_t>(installed, limit.rlim_cur));
}

}  // namespace epicycle
