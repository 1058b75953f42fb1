// Where work runs, and how a caller watches it.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace epicycle {

/// A device is missing or has failed. Wrong arguments throw std::invalid_argument instead.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// In place of a GPU's index, for memory that is the host's.
inline constexpr int kHost = -1;

struct Device {
  enum class Kind : std::uint8_t {
    automatic,  ///< The first usable GPU, or else the CPU.
    cpu,
    cuda,
  };

  Kind kind = Kind::automatic;
  int index = 0;  ///< Which GPU.

  /// From "auto", "cpu", "cuda" or "cuda:N".
  static Device parse(std::string_view name);

  [[nodiscard]] std::string name() const;

  /// The device that work sent here runs on. Throws DeviceError if that is a GPU that is unusable.
  [[nodiscard]] Device resolved() const;
};

/// Called on the calling thread, about twenty times a second, with the share of the work done.
/// If it throws, the work stops and the exception reaches the caller.
using Progress = std::function<void(double)>;

struct Execution {
  Device device;
  int threads = 0;  ///< 0 uses every core that the process may run on.
  Progress progress;
  /// The cudaStream_t whose work must finish before arrays on the GPU are touched; by default the
  /// legacy default stream. A call returns only when its own work has finished.
  void* stream = nullptr;
};

struct Gpu {
  int index = 0;
  std::string name;
  int major = 0;  ///< Compute capability.
  int minor = 0;
  std::int64_t memory = 0;  ///< Bytes.
};

struct SystemInfo {
  std::string instruction_set;  ///< "avx512", "avx2" or "baseline".
  int threads = 0;
  std::vector<Gpu> gpus;
  std::string why_no_gpu;  ///< Empty if there is one.
};

SystemInfo system_info();

}  // namespace epicycle
