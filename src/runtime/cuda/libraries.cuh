// CUDA's driver and libraries, reached at run time so that epicycle links to none of them.
#pragma once

#include <dlfcn.h>

#include <string>

namespace epicycle::cuda {

void* driver_symbol(const char* name);

/// Such as lib`name`.so.`version`: one that is loaded already, or on the loader's path, or in the
/// toolkit that built this. Throws DeviceError if there is none.
void* open_library(const char* name, int version);

/// The folder of a loaded library's file, given the address of anything in it.
std::string folder_of(const void* address);

}  // namespace epicycle::cuda

#define EPICYCLE_FROM_DRIVER(name) \
  reinterpret_cast<decltype(&(name))>(epicycle::cuda::driver_symbol(#name))
#define EPICYCLE_FROM_LIBRARY(library, name) \
  reinterpret_cast<decltype(&(name))>(dlsym(library, #name))
