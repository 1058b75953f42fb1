// A loop whose body is written once, for the host's threads or a GPU's.
#pragma once

#include "runtime/call.hpp"
#include "runtime/lanes.hpp"

namespace epicycle {

/// Defined in cuda/each.cuh. A .cu file instantiates it for each body.
template <class Body>
void each_on_gpu(Call& call, std::int64_t count, const Body& body);

/// Runs body(0) ... body(count - 1), in any order.
template <class Body>
void each(Call& call, std::int64_t count, const Body& body) {
  if constexpr (kWithCuda) {
    if (call.on_gpu()) return each_on_gpu(call, count, body);
  }
  constexpr std::int64_t kPerTask = 1 << 14;
  call.crew().for_each(ceil_div(count, kPerTask), [&](std::int64_t task) {
    const Body own = body;  // So that its fields cannot alias what it writes.
    const std::int64_t end = std::min(count, (task + 1) * kPerTask);
    for (std::int64_t i = task * kPerTask; i < end; ++i) own(i);
  });
}

}  // namespace epicycle
