// Kernels for the host, built by its C++ compiler: $CXX, or else c++.
#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>

#include "elementwise/job.hpp"
#include "runtime/host.hpp"
#include "runtime/lanes.hpp"
#include "runtime/require.hpp"

namespace epicycle::elementwise {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(int error, const std::string& doing) {
  throw std::system_error(error, std::generic_category(), doing);
}

class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (mkdtemp(path_.data()) == nullptr) fail(errno, "making a folder to compile in");
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::string operator/(const char* name) const { return path_ + "/" + name; }

 private:
  std::string path_ = fs::temp_directory_path() / "epicycle-XXXXXX";
};

/// Without a shell. Returns whether it succeeded.
bool run_command(std::vector<std::string> words, const std::string& log) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT,
                                   S_IRUSR | S_IWUSR);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    fail(error, "kernels on the CPU need a C++ compiler (set CXX to choose one), and " + words[0] +
                    " could not be run");
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

/// It is loaded from memory, so that nothing done to the cache can reach a running program.
class HostProgram final : public Program {
 public:
  HostProgram(const std::string& binary, const std::string& entry)
      : file_(memfd_create("epicycle", MFD_CLOEXEC)) {
    if (file_ < 0 || write(file_, binary.data(), binary.size()) != std::ssize(binary))
      fail(errno, "loading a kernel");
    library_ = dlopen(describe("/proc/self/fd/", file_).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library_ == nullptr) {
      close(file_);
      throw CompileError(dlerror());  // NOLINT(concurrency-mt-unsafe): it is per thread in glibc.
    }
    entry_ = reinterpret_cast<Entry*>(dlsym(library_, entry.c_str()));
  }

  ~HostProgram() override {
    dlclose(library_);
    // The loader knows a library by its path, so that must stay taken if it has not let go.
    void* still = dlopen(describe("/proc/self/fd/", file_).c_str(), RTLD_NOW | RTLD_NOLOAD);
    if (still == nullptr) close(file_);
  }

  HostProgram(const HostProgram&) = delete;
  HostProgram& operator=(const HostProgram&) = delete;

  void run(Call& call, const Job& job, int pass, std::span<void*> pointers,
           void* scratch) const override {
    const Pass& own = job.passes[pass];
    call.crew().for_each(ceil_div(own.items, own.items_per_task), [&](std::int64_t task) {
      entry_(pointers.data(), job.words.values.data(), scratch, pass, task * own.items_per_task,
             std::min(own.items, (task + 1) * own.items_per_task));
      call.crew().checkpoint();
    });
  }

 private:
  using Entry = void(void* const*, const std::int64_t*, void*, int, std::int64_t, std::int64_t);

  int file_;
  void* library_ = nullptr;
  Entry* entry_ = nullptr;
};

class HostCompiler final : public Compiler {
 public:
  explicit HostCompiler(const std::vector<std::string>& options) {
    const char* chosen = std::getenv("CXX");  // NOLINT(concurrency-mt-unsafe)
    // Without contraction, and with integers that wrap, the results are NumPy's to the last bit.
    std::string line =
        describe(chosen != nullptr && *chosen != 0 ? chosen : "c++", " ", standard_in(options),
                 " -O3 -shared -fPIC -w -fno-math-errno -fno-trapping-math -ffp-contract=off "
                 "-fwrapv -fno-strict-aliasing");
    if (host_isa() != Isa::baseline) line += " -mavx2 -mfma -mf16c";
    if (host_isa() == Isa::avx512) line += " -mavx512f -mavx512dq -mavx512bw -mavx512vl";
    std::istringstream words(line);
    command_.assign(std::istream_iterator<std::string>(words), {});
    for (std::size_t k = 0; k < options.size(); ++k) {
      const std::string flag = options[k].substr(0, 2);
      if (flag != "-D" && flag != "-U" && flag != "-I") continue;
      command_.push_back(options[k].size() == 2 && k + 1 < options.size() ? flag + options[++k]
                                                                          : options[k]);
    }
  }

  [[nodiscard]] std::string identity() const override {
    utsname system{};
    uname(&system);
    std::string text =
        describe(system.machine, " ", system.release, "\n");  // Clusters share their homes.
    for (const std::string& word : command_) text += word + "\n";
    return text;
  }

  [[nodiscard]] std::string compile(const std::string& source) const override {
    const TemporaryFolder folder;
    if (!(std::ofstream(folder / "kernel.cpp") << source).flush())
      fail(errno, "writing a kernel's source");
    std::vector<std::string> command = command_;
    command.insert(command.end(), {folder / "kernel.cpp", "-o", folder / "kernel.so"});
    const bool built = run_command(command, folder / "log") && fs::exists(folder / "kernel.so");
    if (!built) throw CompileError(describe(std::ifstream(folder / "log").rdbuf()));
    return describe(std::ifstream(folder / "kernel.so", std::ios::binary).rdbuf());
  }

  [[nodiscard]] std::unique_ptr<Program> load(const std::string& binary,
                                              const std::string& entry) const override {
    return std::make_unique<HostProgram>(binary, entry);
  }

 private:
  std::vector<std::string> command_;
};

}  // namespace

std::unique_ptr<Compiler> host_compiler(const std::vector<std::string>& options) {
  return std::make_unique<HostCompiler>(options);
}

}  // namespace epicycle::elementwise
