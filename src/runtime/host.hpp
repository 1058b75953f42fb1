// What the host offers: instruction set, cores and memory.
#pragma once

#include <cstdint>

namespace epicycle {

enum class Isa : std::uint8_t { baseline, avx2, avx512 };

/// The widest instruction set that this CPU runs, capped by the environment's EPICYCLE_ISA.
Isa host_isa();

const char* name_of(Isa isa);

/// The cores this process may run on, capped by its container's CPU quota.
int host_threads();

/// The bytes this process could hold: the least of physical memory, its container's limit and its
/// address-space limit.
std::int64_t host_memory();

}  // namespace epicycle
