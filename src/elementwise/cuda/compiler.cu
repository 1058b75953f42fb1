// Kernels for a GPU, built by NVRTC.
#include <cuda.h>
#include <nvrtc.h>

#include <algorithm>

#include "elementwise/job.hpp"
#include "runtime/cuda/libraries.cuh"
#include "runtime/require.hpp"

namespace epicycle::elementwise {
namespace {

struct Nvrtc {
  static const Nvrtc& get() {
    static const Nvrtc loaded;
    return loaded;
  }

  void* library = cuda::open_library("nvrtc", CUDA_VERSION / 1000);
  decltype(&nvrtcVersion) version = EPICYCLE_FROM_LIBRARY(library, nvrtcVersion);
  decltype(&nvrtcCreateProgram) create = EPICYCLE_FROM_LIBRARY(library, nvrtcCreateProgram);
  decltype(&nvrtcDestroyProgram) destroy = EPICYCLE_FROM_LIBRARY(library, nvrtcDestroyProgram);
  decltype(&nvrtcCompileProgram) compile = EPICYCLE_FROM_LIBRARY(library, nvrtcCompileProgram);
  decltype(&nvrtcGetProgramLogSize) log_size =
      EPICYCLE_FROM_LIBRARY(library, nvrtcGetProgramLogSize);
  decltype(&nvrtcGetProgramLog) log = EPICYCLE_FROM_LIBRARY(library, nvrtcGetProgramLog);
  decltype(&nvrtcGetCUBINSize) binary_size = EPICYCLE_FROM_LIBRARY(library, nvrtcGetCUBINSize);
  decltype(&nvrtcGetCUBIN) binary = EPICYCLE_FROM_LIBRARY(library, nvrtcGetCUBIN);
};

void check(CUresult status, const char* doing) {
  if (status == CUDA_SUCCESS) return;
  const char* why = "";
  EPICYCLE_FROM_DRIVER(cuGetErrorString)(status, &why);
  throw DeviceError(describe("the GPU failed while ", doing, ": ", why));
}

/// It belongs to no context, so it serves every GPU of its architecture. It is never unloaded,
/// since its launches may still be queued.
class GpuProgram final : public Program {
 public:
  GpuProgram(const std::string& binary, const std::string& entry) {
    CUlibrary library = nullptr;
    check(EPICYCLE_FROM_DRIVER(cuLibraryLoadData)(&library, binary.data(), nullptr, nullptr, 0,
                                                  nullptr, nullptr, 0),
          "loading a kernel");
    check(EPICYCLE_FROM_DRIVER(cuLibraryGetKernel)(&kernel_, library, entry.c_str()),
          "loading a kernel");
  }

  void run(Call& call, const Job& job, int pass, std::span<void*> pointers,
           void* scratch) const override {
    static const auto launch = EPICYCLE_FROM_DRIVER(cuLaunchKernel);
    const Pass& own = job.passes[pass];
    require(own.items <= std::numeric_limits<int>::max(), call.caller(),
            ": this would take over 2^31 blocks");
    std::vector<void*> parameters;
    parameters.reserve(pointers.size() + 3);
    for (void*& pointer : pointers) parameters.push_back(static_cast<void*>(&pointer));
    parameters.insert(parameters.end(), {const_cast<std::int64_t*>(job.words.values.data()),
                                         static_cast<void*>(&scratch), &pass});
    check(launch(reinterpret_cast<CUfunction>(kernel_), own.items, 1, 1, own.block_size, 1, 1, 0,
                 static_cast<CUstream>(call.stream()), parameters.data(), nullptr),
          "launching a kernel");
  }

 private:
  CUkernel kernel_ = nullptr;
};

class GpuCompiler final : public Compiler {
 public:
  GpuCompiler(const std::vector<std::string>& options, int architecture)
      : options_{describe("-arch=sm_", architecture), standard_in(options), "-default-device",
                 "-w"} {
    std::ranges::remove_copy_if(options, std::back_inserter(options_), is_standard);
  }

  [[nodiscard]] std::string identity() const override {
    int major = 0;
    int minor = 0;
    Nvrtc::get().version(&major, &minor);
    std::string text = describe("nvrtc ", major, ".", minor);
    for (const std::string& option : options_) text += "\n" + option;
    return text;
  }

  [[nodiscard]] std::string compile(const std::string& source) const override {
    const Nvrtc& nvrtc = Nvrtc::get();
    // The toolkit's headers, for a preamble that wants them.
    const std::string headers =
        "-I" + cuda::folder_of(reinterpret_cast<void*>(nvrtc.create)) + "/../include";
    const std::string cccl = headers + "/cccl";
    std::vector<const char*> options{headers.c_str(), cccl.c_str()};
    for (const std::string& option : options_) options.push_back(option.c_str());

    nvrtcProgram program = nullptr;
    if (nvrtc.create(&program, source.c_str(), "generated", 0, nullptr, nullptr) != NVRTC_SUCCESS)
      throw DeviceError("NVRTC could not start");
    const bool built =
        nvrtc.compile(program, static_cast<int>(options.size()), options.data()) == NVRTC_SUCCESS;
    std::size_t size = 0;
    (built ? nvrtc.binary_size : nvrtc.log_size)(program, &size);
    std::string result(size, 0);
    (built ? nvrtc.binary : nvrtc.log)(program, result.data());
    nvrtc.destroy(&program);
    if (!built) throw CompileError(result);
    return result;
  }

  [[nodiscard]] std::unique_ptr<Program> load(const std::string& binary,
                                              const std::string& entry) const override {
    return std::make_unique<GpuProgram>(binary, entry);
  }

 private:
  std::vector<std::string> options_;
};

}  // namespace

std::unique_ptr<Compiler> gpu_compiler(const std::vector<std::string>& options, int architecture) {
  return std::make_unique<GpuCompiler>(options, architecture);
}

}  // namespace epicycle::elementwise
