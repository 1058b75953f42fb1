# Enables CUDA if there is a compiler. Sets EPICYCLE_WITH_CUDA and EPICYCLE_CUDA_FLAGS.
set(EPICYCLE_WITH_CUDA OFF)
if(EPICYCLE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT EPICYCLE_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "epicycle: building for the CPU only")
  return()
endif()

# Machine code for each family up to Hopper, and PTX that the driver compiles for later ones. Set
# CUDAARCHS or CMAKE_CUDA_ARCHITECTURES to choose, as in CUDAARCHS=native.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known)
  set(families 75-real 80-real 90)
  if(known MATCHES sm_70)
    list(PREPEND families 70-real)
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${families} CACHE STRING "GPU architectures")
endif()
enable_language(CUDA)
if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.5)
  message(WARNING "epicycle: the GPU code needs CUDA 12.5 or newer, and this is "
                  "${CMAKE_CUDA_COMPILER_VERSION}; building for the CPU only")
  return()
endif()
find_package(CUDAToolkit REQUIRED)
set(EPICYCLE_WITH_CUDA ON)

# CMake 3.25.1 does not know how to ask nvcc for C++20.
set(EPICYCLE_CUDA_FLAGS -std=c++20 --expt-relaxed-constexpr --threads=0)
if(EPICYCLE_WERROR)
  list(APPEND EPICYCLE_CUDA_FLAGS --Werror=all-warnings)
endif()
