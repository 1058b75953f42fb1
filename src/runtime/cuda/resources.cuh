// CUDA's resources as C++ objects, and its errors as exceptions.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

namespace epicycle::cuda {

/// Throws DeviceError, saying what was being done, unless `status` is success.
void check(cudaError_t status, const char* doing);

/// Of the current device.
int attribute(cudaDeviceAttr which);

/// The architecture whose instructions a kernel uses on the current device, as 80 for compute_80.
/// It is older than the device's own if the library has no code for that.
template <class Kernel>
int architecture_of(Kernel* kernel) {
  cudaFuncAttributes built{};
  check(cudaFuncGetAttributes(&built, kernel), "loading a kernel");
  return built.ptxVersion;
}

/// Bytes of the current device's memory.
struct Capacity {
  std::size_t free;
  std::size_t total;
};
Capacity capacity();

/// Waits for a stream without spinning, which is slower to wake but leaves the core to other work.
void sleep_until_done(cudaStream_t stream);

/// Makes a device current for a scope, and then restores the caller's.
class DeviceScope {
 public:
  explicit DeviceScope(int device);
  ~DeviceScope();
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  void* previous_ = nullptr;
  int (*restore_)(void*) = nullptr;
};

/// cudaFree, from any thread and without claiming memory on another device.
void free_on_device(void* memory) noexcept;

class Stream {
 public:
  Stream();
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  operator cudaStream_t() const { return stream_; }  // NOLINT(*-explicit-constructor)

  void copy(void* target, const void* source, std::size_t bytes) const;

  /// Waits for the stream, and throws if any launch on it failed.
  void finish() const;

 private:
  cudaStream_t stream_ = nullptr;
};

/// Memory that only grows, so that a steady workload allocates nothing.
class Buffer {
 public:
  enum class Place : std::uint8_t { device, pinned_host };

  explicit Buffer(Place place) : place_(place) {}
  ~Buffer() { release(); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;

  /// The contents are lost if it has to grow.
  std::byte* reserve(std::size_t bytes);

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  void release();

  Place place_;
  std::byte* data_ = nullptr;
  std::size_t capacity_ = 0;
};

/// Pinned host memory and its copy on the device.
struct Mirror {
  Buffer host{Buffer::Place::pinned_host};
  Buffer device{Buffer::Place::device};

  template <class T>
  T* reserve(std::size_t count) {
    device.reserve(count * sizeof(T));
    return reinterpret_cast<T*>(host.reserve(count * sizeof(T)));
  }

  template <class T>
  [[nodiscard]] T* on_device(T* pointer) const {
    const auto offset = reinterpret_cast<const std::byte*>(pointer) - host.data();
    return reinterpret_cast<T*>(device.data() + offset);
  }

  template <class T>
  [[nodiscard]] T* on_host(T* pointer) const {
    const auto offset = reinterpret_cast<const std::byte*>(pointer) - device.data();
    return reinterpret_cast<T*>(host.data() + offset);
  }

  void upload(std::size_t bytes, const Stream& stream) const {
    stream.copy(device.data(), host.data(), bytes);
  }

  void download(std::size_t bytes, const Stream& stream) const {
    stream.copy(host.data(), device.data(), bytes);
  }
};

}  // namespace epicycle::cuda
