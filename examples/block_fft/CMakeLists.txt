# The block FFT needs only the headers:
#   cmake -S examples/block_fft -B build/block_fft -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.25)
project(loudest_tone LANGUAGES CUDA)

find_path(EPICYCLE_INCLUDE_DIR epicycle/block_fft.cuh REQUIRED)
add_executable(loudest_tone loudest_tone.cu)
target_include_directories(loudest_tone PRIVATE ${EPICYCLE_INCLUDE_DIR})
target_compile_options(loudest_tone PRIVATE -std=c++20)
