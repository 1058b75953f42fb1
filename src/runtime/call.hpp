// One call of an operator: where it runs, and its memory there.
#pragma once

#include <complex>
#include <initializer_list>
#include <memory>
#include <vector>

#include "epicycle/detail/complex.hpp"
#include "epicycle/view.hpp"
#include "runtime/crew.hpp"
#include "runtime/require.hpp"

namespace epicycle {

/// Under `if constexpr`, this lets shared code name what only a CUDA build defines.
inline constexpr bool kWithCuda = EPICYCLE_WITH_CUDA;

template <class T>
using Memory = std::shared_ptr<T[]>;

/// What kernels call a user's element type.
template <class T>
struct Native {
  using type = T;
};
template <class T>
struct Native<std::complex<T>> {
  using type = Complex<T>;
};
template <class T>
struct Native<const T> {
  using type = const typename Native<T>::type;
};

/// The GPU that an operator runs on, or kHost, given those that hold its arrays.
int gpu_for(const char* caller, const Device& device, std::initializer_list<int> arrays);

/// The GPU's half of a Call. Its device is current while it lives, and its work is on one stream.
class GpuCall {
 public:
  virtual ~GpuCall() = default;
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual void copy(void* target, const void* source, std::size_t bytes) = 0;
  virtual void zero(void* target, std::size_t bytes) = 0;
  virtual void wait() = 0;
  virtual std::shared_ptr<bool> flag() = 0;

  static std::unique_ptr<GpuCall> start(int gpu, void* stream);
};

class Call {
 public:
  /// `seconds` is roughly the work for one core, so that a small call starts no threads.
  Call(const char* caller, int gpu, const Execution& execution, double seconds);

  [[nodiscard]] const char* caller() const { return caller_; }
  [[nodiscard]] int gpu() const { return gpu_; }
  [[nodiscard]] bool on_gpu() const { return gpu_ != kHost; }
  [[nodiscard]] void* stream() const { return stream_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] Crew& crew() { return crew_; }

  /// Throws, before anything is allocated, if the device could never hold this much.
  void require_room(double bytes, const char* what) const;

  /// Uninitialised. It may outlive the call.
  template <class T>
  Memory<T> allocate(std::int64_t count) {
    return std::static_pointer_cast<T[]>(allocate_bytes(count * sizeof(T)));
  }

  template <class T>
  void zero(T* target, std::int64_t count) {
    zero_bytes(target, count * sizeof(T));
  }

  /// Between any two of the host and this device. A copy to the host has arrived on return.
  void copy(void* target, const void* source, std::size_t bytes, bool to_host);

  /// The array, or a copy of it on this device that lasts as long as the call.
  template <class T>
  auto* in(View<const T> array) {
    using Element = const typename Native<T>::type;
    return static_cast<Element*>(stage(const_cast<T*>(array.data), array.size * sizeof(T),
                                       array.gpu, alignof(Element), true, false));
  }

  /// The same for an array to write, which finish() copies back.
  template <class T>
  auto* out(View<T> array, bool read_too = false) {
    using Element = typename Native<T>::type;
    return static_cast<Element*>(
        stage(array.data, array.size * sizeof(T), array.gpu, alignof(Element), read_too, true));
  }

  /// False to begin with. A kernel may set it, and the host can read it after wait(), with no copy.
  std::shared_ptr<bool> flag() { return on_gpu() ? on_gpu_->flag() : std::make_shared<bool>(); }

  /// For the work so far.
  void wait() {
    if (on_gpu()) on_gpu_->wait();
  }

  /// Brings staged outputs to the caller's arrays, after all the work so far.
  void copy_back();

  /// Returns when the results are in the caller's arrays.
  void finish() {
    copy_back();
    wait();
  }

 private:
  struct Staged {
    std::shared_ptr<void> copy;
    void* origin;  // Null for an input.
    std::size_t bytes;
  };

  std::shared_ptr<void> allocate_bytes(std::size_t bytes);
  void zero_bytes(void* target, std::size_t bytes);
  void* stage(void* data, std::size_t bytes, int gpu, std::size_t alignment, bool read,
              bool written);

  const char* caller_;
  int gpu_;
  void* stream_;
  int threads_;
  Crew crew_;
  std::unique_ptr<GpuCall> on_gpu_;
  std::vector<Staged> staged_;
};

bool share_memory(std::span<const std::byte> a, std::span<const std::byte> b);

/// Throws if an output shares memory with an input.
template <class A, class B>
void require_apart(const char* caller, View<A> input, View<B> output) {
  require(
      input.gpu != output.gpu || !share_memory(std::as_bytes(std::span(input.data, input.size)),
                                               std::as_bytes(std::span(output.data, output.size))),
      caller, ": the output overlaps an input");
}

}  // namespace epicycle
