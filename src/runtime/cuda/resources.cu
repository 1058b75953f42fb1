#include "runtime/cuda/resources.cuh"

#include "epicycle/device.hpp"
#include "runtime/cuda/libraries.cuh"
#include "runtime/require.hpp"

namespace epicycle::cuda {

void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Clears it, so that the next call starts afresh.
  throw DeviceError(describe("the GPU failed while ", doing, ": ", cudaGetErrorString(status)));
}

int attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  check(cudaGetDevice(&device), "describing itself");
  check(cudaDeviceGetAttribute(&value, which, device), "describing itself");
  return value;
}

Capacity capacity() {
  Capacity bytes{};
  check(cudaMemGetInfo(&bytes.free, &bytes.total), "describing itself");
  return bytes;
}

void sleep_until_done(cudaStream_t stream) {
  cudaEvent_t done = nullptr;
  check(cudaEventCreateWithFlags(&done, cudaEventBlockingSync | cudaEventDisableTiming), "waiting");
  cudaError_t status = cudaEventRecord(done, stream);
  if (status == cudaSuccess) status = cudaEventSynchronize(done);
  cudaEventDestroy(done);
  check(status, "running a kernel");
}

// The context is saved rather than the device: a thread that has none reads as device 0, and
// selecting that afterwards would claim memory on a GPU that nobody asked for.
DeviceScope::DeviceScope(int device) {
  static auto* const get_context =
      reinterpret_cast<int (*)(void**)>(driver_symbol("cuCtxGetCurrent"));
  static auto* const set_context =
      reinterpret_cast<int (*)(void*)>(driver_symbol("cuCtxSetCurrent"));
  // Usually it is current already, and a small call would feel the switch there and back.
  thread_local int last_device = -1;
  thread_local void* its_context = nullptr;
  get_context(&previous_);
  if (device == last_device && previous_ == its_context) return;
  check(cudaSetDevice(device), "starting");
  restore_ = set_context;
  last_device = device;
  get_context(&its_context);
}

DeviceScope::~DeviceScope() {
  if (restore_ != nullptr) restore_(previous_);
}

void free_on_device(void* memory) noexcept {
  cudaPointerAttributes where{};
  // These fail only once CUDA has shut down or the process has forked, and then it is freed anyway.
  if (cudaPointerGetAttributes(&where, memory) != cudaSuccess) return;
  try {
    const DeviceScope scope(where.device);
    cudaFree(memory);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
  }
}

Stream::Stream() {
  check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
}

Stream::~Stream() { cudaStreamDestroy(stream_); }

void Stream::copy(void* target, const void* source, std::size_t bytes) const {
  if (bytes == 0) return;
  check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream_), "copying");
}

void Stream::finish() const {
  check(cudaGetLastError(), "launching a kernel");
  check(cudaStreamSynchronize(stream_), "running a kernel");
}

std::byte* Buffer::reserve(std::size_t bytes) {
  if (bytes <= capacity_) return data_;
  release();
  const std::size_t roomy = bytes + bytes / 2;
  const bool pinned = place_ == Place::pinned_host;
  void* memory = nullptr;
  check(pinned ? cudaMallocHost(&memory, roomy) : cudaMalloc(&memory, roomy),
        describe("allocating ", (roomy >> 20) + 1, pinned ? " MiB of pinned memory" : " MiB")
            .c_str());
  capacity_ = roomy;
  return data_ = static_cast<std::byte*>(memory);
}

void Buffer::release() {
  if (data_ != nullptr && place_ == Place::pinned_host) cudaFreeHost(data_);
  if (data_ != nullptr && place_ == Place::device) free_on_device(data_);
  data_ = nullptr;
  capacity_ = 0;
}

}  // namespace epicycle::cuda
