# Builds on its own against an installed epicycle:
#   cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/examples
cmake_minimum_required(VERSION 3.25)
project(epicycle_examples LANGUAGES CXX)

if(NOT TARGET epicycle::epicycle)
  find_package(epicycle REQUIRED)
endif()

add_executable(find_period find_period.cpp)
target_link_libraries(find_period PRIVATE epicycle::epicycle)
