#include "runtime/cuda/libraries.cuh"

#include "epicycle/device.hpp"
#include "runtime/cuda/resources.cuh"
#include "runtime/require.hpp"

namespace epicycle::cuda {

void* driver_symbol(const char* name) {
  constexpr unsigned kApiVersion = 12000;
  void* address = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &address, kApiVersion, cudaEnableDefault),
        "starting");
  return address;
}

void* open_library(const char* name, int version) {
  const std::string file = describe("lib", name, ".so.", version);
  for (const std::string& path : {file, EPICYCLE_CUDA_LIBRARY_DIR "/" + file}) {
    if (void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
  }
  throw DeviceError(describe(
      "this needs ", file,
      "; put the CUDA toolkit's lib64 in LD_LIBRARY_PATH, or pip install 'epicycle[cuda]'"));
}

std::string folder_of(const void* address) {
  Dl_info found{};
  const std::string file = dladdr(address, &found) != 0 ? found.dli_fname : "";
  return file.substr(0, file.rfind('/'));
}

}  // namespace epicycle::cuda
