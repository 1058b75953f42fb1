// What the host offers: instruction set, cores and memory.
#pragma once

#include <cstdint>

namespace epicycle {

enum class Isa : std::uint8_t { baseline, avx2, avx512 };

/// The widest instruction set that this CPU runs, capped by the environment's EPICYCLE_ISA.
Isa host_isa();

const char* name_of(Isa isa);

/// Calls the copy of a function that was compiled for host_isa(): see cmake/PerIsa.cmake.
#ifdef __x86_64__
#define EPICYCLE_FOR_HOST_ISA(...)                           \
  (host_isa() == Isa::avx512 ? epicycle::avx512::__VA_ARGS__ \
   : host_isa() == Isa::avx2 ? epicycle::avx2::__VA_ARGS__   \
                             : epicycle::baseline::__VA_ARGS__)
#else
#define EPICYCLE_FOR_HOST_ISA(...) epicycle::baseline::__VA_ARGS__
#endif

/// Declares such a function in every instruction set's namespace.
#define EPICYCLE_IN_EVERY_ISA(...) \
  namespace epicycle::baseline {   \
  __VA_ARGS__;                     \
  }                                \
  namespace epicycle::avx2 {       \
  __VA_ARGS__;                     \
  }                                \
  namespace epicycle::avx512 {     \
  __VA_ARGS__;                     \
  }

/// The cores this process may run on, capped by its container's CPU quota.
int host_threads();

/// The bytes this process could hold: the least of physical memory, its container's limit and its
/// address-space limit.
std::int64_t host_memory();

}  // namespace epicycle
