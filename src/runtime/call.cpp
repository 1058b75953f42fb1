#include "runtime/call.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/cpu/scratch.hpp"
#include "runtime/gpus.hpp"
#include "runtime/host.hpp"
#include "runtime/lanes.hpp"
#include "runtime/require.hpp"

namespace epicycle {
namespace {

/// Several times what it costs to start one.
constexpr double kSecondsPerThread = 200e-6;
constexpr std::int64_t kBytesPerTask = 2 << 20;

int threads_for(const Execution& execution, double seconds) {
  require(execution.threads >= 0, "threads must not be negative, and is ", execution.threads);
  if (seconds < 2 * kSecondsPerThread) return 1;
  const int most = execution.threads > 0 ? execution.threads : host_threads();
  return static_cast<int>(std::min<double>(most, seconds / kSecondsPerThread));
}

}  // namespace

int gpu_for(const char* caller, const Device& device, std::initializer_list<int> arrays) {
  int gpu = device.kind == Device::Kind::cuda ? device.index : kHost;
  for (const int holder : arrays) {
    if (holder == kHost) continue;
    if (gpu == kHost && device.kind == Device::Kind::automatic) gpu = holder;
    if (holder == gpu) continue;  // Without building a message.
    require(false, caller, ": an array is on cuda:", holder, ", but the work is on ",
            gpu == kHost ? "the CPU" : describe("cuda:", gpu));
  }
  return gpu == kHost ? kHost : Device{Device::Kind::cuda, gpu}.resolved().index;
}

Call::Call(const char* caller, int gpu, const Execution& execution, double seconds)
    : caller_(caller),
      gpu_(gpu),
      stream_(execution.stream),
      threads_(gpu == kHost ? threads_for(execution, seconds) : 1),
      crew_(threads_, execution.progress, 1) {
  if constexpr (kWithCuda) {
    if (on_gpu()) on_gpu_ = GpuCall::start(gpu, stream_);
  }
}

void Call::require_room(double bytes, const char* what) const {
  constexpr double kGiB = 1 << 30;
  if (bytes < kGiB / 16) return;
  const auto room = static_cast<double>(
      on_gpu() ? std::ranges::find(gpu_census().usable, gpu_, &Gpu::index)->memory : host_memory());
  require(bytes <= room, caller_, ": ", what, " would take ", std::ceil(bytes / kGiB),
          " GiB, and the ", on_gpu() ? "GPU" : "host", " has ", std::ceil(room / kGiB));
}

std::shared_ptr<void> Call::allocate_bytes(std::size_t bytes) {
  if (on_gpu()) return on_gpu_->allocate(bytes);
  return {allocate_aligned(bytes), [](void* memory) { std::free(memory); }};
}

void Call::zero_bytes(void* target, std::size_t bytes) {
  if (on_gpu()) return on_gpu_->zero(target, bytes);
  const auto size = static_cast<std::int64_t>(bytes);
  crew_.for_each(ceil_div(size, kBytesPerTask), [&](std::int64_t task) {
    const std::int64_t begin = task * kBytesPerTask;
    std::memset(static_cast<std::byte*>(target) + begin, 0, std::min(kBytesPerTask, size - begin));
  });
}

void Call::copy(void* target, const void* source, std::size_t bytes, bool to_host) {
  if (bytes == 0) return;
  if (!on_gpu()) {
    std::memcpy(target, source, bytes);
    return;
  }
  on_gpu_->copy(target, source, bytes);
  if (to_host) on_gpu_->wait();
}

void* Call::stage(void* data, std::size_t bytes, int gpu, std::size_t alignment, bool read,
                  bool written) {
  if (gpu != gpu_)
    gpu_for(caller_, {on_gpu() ? Device::Kind::cuda : Device::Kind::cpu, gpu_}, {gpu});
  if (gpu == gpu_ && reinterpret_cast<std::uintptr_t>(data) % alignment == 0) return data;
  const Staged& staged =
      staged_.emplace_back(Staged{allocate_bytes(bytes), written ? data : nullptr, bytes});
  if (read) copy(staged.copy.get(), data, bytes, false);
  return staged.copy.get();
}

void Call::copy_back() {
  for (const Staged& staged : staged_) {
    if (staged.origin != nullptr) copy(staged.origin, staged.copy.get(), staged.bytes, true);
  }
}

bool share_memory(std::span<const std::byte> a, std::span<const std::byte> b) {
  const std::less<> before;
  return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) &&
         before(b.data(), a.data() + a.size());
}

}  // namespace epicycle
