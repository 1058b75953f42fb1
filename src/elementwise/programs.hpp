// Compiled variants: their compilers, their cache on disk, and those that a kernel has loaded.
#pragma once

#include <mutex>
#include <unordered_map>

#include "epicycle/elementwise.hpp"
#include "runtime/call.hpp"

namespace epicycle::elementwise {

struct Job;

class Program {
 public:
  virtual ~Program() = default;
  virtual void run(Call& call, const Job& job, int pass, std::span<void*> pointers,
                   void* scratch) const = 0;
};

/// For one kind of device.
class Compiler {
 public:
  virtual ~Compiler() = default;

  /// Whatever the binary depends on, besides its source.
  [[nodiscard]] virtual std::string identity() const = 0;

  /// Throws CompileError with the compiler's own words.
  [[nodiscard]] virtual std::string compile(const std::string& source) const = 0;

  [[nodiscard]] virtual std::unique_ptr<Program> load(const std::string& binary,
                                                      const std::string& entry) const = 0;
};

std::unique_ptr<Compiler> host_compiler(const std::vector<std::string>& options);
std::unique_ptr<Compiler> gpu_compiler(const std::vector<std::string>& options, int architecture);

/// The generated code needs C++17, in which older code compiles too. A later standard is kept.
std::string standard_in(const std::vector<std::string>& options);
bool is_standard(const std::string& option);

/// From the disk cache if that has it whole, and otherwise compiled and stored.
std::string cached_binary(const Compiler& compiler, const std::string& source);

class Programs {
 public:
  /// Threads that meet a new variant together may each make it, since none holds the lock
  /// meanwhile.
  template <class Make>
  const Program& get(const std::string& variant, Make make) {
    {
      const std::scoped_lock lock(mutex_);
      if (const auto known = loaded_.find(variant); known != loaded_.end()) return *known->second;
    }
    auto made = make();
    const std::scoped_lock lock(mutex_);
    return *loaded_.try_emplace(variant, std::move(made)).first->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<std::string, std::unique_ptr<Program>> loaded_;
};

}  // namespace epicycle::elementwise
