cmake_minimum_required(VERSION 3.25)
project(epicycle VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "Fast period searches for light curves")

option(EPICYCLE_CUDA "Build the GPU code if a CUDA compiler is found" ON)
option(EPICYCLE_PYTHON "Build the Python extension" OFF)
option(EPICYCLE_TESTS "Build the C++ tests, examples and benchmarks" OFF)
option(EPICYCLE_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(GNUInstallDirs)
include(cmake/Cuda.cmake)
include(cmake/Embed.cmake)
include(cmake/PerIsa.cmake)
find_package(Threads REQUIRED)

# How every source of the project is compiled, the tests' included.
add_library(epicycle_internal INTERFACE)
target_include_directories(epicycle_internal INTERFACE include src)
target_compile_definitions(epicycle_internal INTERFACE EPICYCLE_WITH_CUDA=$<BOOL:${EPICYCLE_WITH_CUDA}>)
target_compile_options(epicycle_internal INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers;$<$<BOOL:${EPICYCLE_WERROR}>:-Werror>>"
  "$<$<COMPILE_LANGUAGE:CUDA>:${EPICYCLE_CUDA_FLAGS}>")
set(CMAKE_CXX_STANDARD 20)

add_library(epicycle STATIC
  src/runtime/call.cpp
  src/runtime/cpu/scratch.cpp
  src/runtime/crew.cpp
  src/runtime/device.cpp
  src/runtime/host.cpp
  src/fft/fft.cpp
  src/fft/lane_plan.cpp
  src/nufft/design.cpp
  src/nufft/fourier.cpp
  src/nufft/kernel.cpp
  src/nufft/nufft.cpp
  src/nufft/scattered.cpp
  src/nufft/spreading.cpp
  src/nufft/tile.cpp
  src/imaging/lamino.cpp
  src/imaging/ptychography.cpp
  src/imaging/usfft.cpp
  src/elementwise/cache.cpp
  src/elementwise/cpu/compiler.cpp
  src/elementwise/dtypes.cpp
  src/elementwise/elementwise.cpp
  src/elementwise/kernel.cpp
  src/elementwise/operands.cpp
  src/elementwise/reduction.cpp
  src/elementwise/signature.cpp
  src/elementwise/source.cpp
  src/elementwise/windows/windows.cpp
  src/search/boxes/rules.cpp
  src/search/boxes/scanner.cpp
  src/search/boxes/timeline.cpp
  src/search/boxes/transits.cpp
  src/search/choice/choose.cpp
  src/search/choice/contest.cpp
  src/search/choice/doubling.cpp
  src/search/choice/entrant.cpp
  src/search/choice/redundancy.cpp
  src/search/choice/sample.cpp
  src/search/choice/seeds.cpp
  src/search/choice/verdict.cpp
  src/search/choice/walk.cpp
  src/search/cleaning/barycentre.cpp
  src/search/cleaning/errors.cpp
  src/search/cleaning/outliers.cpp
  src/search/cpu/backend.cpp
  src/search/curves.cpp
  src/search/false_alarm.cpp
  src/search/find_peaks.cpp
  src/search/fold/layout.cpp
  src/search/fourier.cpp
  src/search/job.cpp
  src/search/plan.cpp
  src/search/prepare/batch.cpp
  src/search/scope.cpp
  src/search/search.cpp
  src/search/setup.cpp
  src/search/sharing.cpp
  src/search/significance.cpp
  src/search/stars/star.cpp
  src/search/stars/trend.cpp
  src/search/statistics/statistic.cpp
  src/search/tails.cpp
  src/search/trials.cpp)
add_library(epicycle::epicycle ALIAS epicycle)
foreach(source fft/cpu/kernels nufft/cpu/gridder nufft/cpu/spectrum imaging/cpu/windows
  elementwise/cpu/windows search/cpu/boxes search/cpu/kernels search/cpu/model_fit
  search/cpu/model_values)
  epicycle_add_per_isa(epicycle src/${source}.cpp)
endforeach()
set(prelude src/elementwise/prelude)
epicycle_embed(epicycle prelude ${prelude}/basics.inc ${prelude}/complex.inc)
epicycle_embed(epicycle reduce_on_gpu ${prelude}/reduce_on_gpu.inc)
epicycle_embed(epicycle reduce_on_host ${prelude}/reduce_on_host.inc)
target_include_directories(epicycle PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(epicycle INTERFACE cxx_std_20)
target_link_libraries(epicycle PRIVATE $<BUILD_INTERFACE:epicycle_internal> Threads::Threads
  ${CMAKE_DL_LIBS})

if(EPICYCLE_WITH_CUDA)
  target_sources(epicycle PRIVATE
    src/runtime/cuda/call.cu
    src/runtime/cuda/gpu_array.cu
    src/runtime/cuda/gpus.cu
    src/runtime/cuda/libraries.cu
    src/runtime/cuda/resources.cu
    src/fft/cuda/batch.cu
    src/fft/cuda/convolve.cu
    src/fft/cuda/grid_fft.cu
    src/nufft/cuda/bounds.cu
    src/nufft/cuda/gridder.cu
    src/nufft/cuda/sort.cu
    src/nufft/cuda/spectrum.cu
    src/imaging/cuda/deposit.cu
    src/imaging/cuda/extract.cu
    src/imaging/cuda/far_field.cu
    src/imaging/cuda/sort.cu
    src/elementwise/cuda/compiler.cu
    src/elementwise/cuda/windows.cu
    src/search/cuda/backend.cu
    src/search/cuda/boxes.cu
    src/search/cuda/describe.cu
    src/search/cuda/direct.cu
    src/search/cuda/doubts.cu
    src/search/cuda/fold.cu
    src/search/cuda/intake.cu
    src/search/cuda/large_tiles.cu
    src/search/cuda/peaks.cu
    src/search/cuda/prepare.cu
    src/search/cuda/tiled.cu
    src/search/cuda/tiled_harmonics.cu
    src/search/cuda/winding.cu
    src/search/cuda/worker.cu
    src/search/cuda/workspace.cu)
  set_source_files_properties(src/runtime/cuda/libraries.cu PROPERTIES
    COMPILE_DEFINITIONS EPICYCLE_CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
  target_link_libraries(epicycle PRIVATE CUDA::cudart_static)
else()
  target_sources(epicycle PRIVATE src/no_cuda.cpp)
endif()

if(EPICYCLE_PYTHON)
  add_subdirectory(python)
endif()

if(EPICYCLE_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(examples)
  add_executable(epicycle_benchmark benchmarks/search.cpp)
  target_link_libraries(epicycle_benchmark PRIVATE epicycle epicycle_internal)
endif()

include(cmake/Install.cmake)
