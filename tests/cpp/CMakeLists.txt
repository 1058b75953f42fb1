find_package(GTest QUIET)
if(NOT GTest_FOUND)
  include(FetchContent)
  set(INSTALL_GTEST OFF)
  FetchContent_Declare(googletest
    URL https://github.com/google/googletest/archive/refs/tags/v1.15.2.tar.gz)
  FetchContent_MakeAvailable(googletest)
endif()

add_executable(epicycle_tests crew_test.cpp lane_fft_test.cpp operators_test.cpp search_test.cpp tile_test.cpp
  turns_test.cpp)
if(EPICYCLE_WITH_CUDA)
  target_sources(epicycle_tests PRIVATE block_fft_test.cu)
endif()
target_link_libraries(epicycle_tests PRIVATE epicycle epicycle_internal GTest::gtest_main)

include(GoogleTest)
gtest_discover_tests(epicycle_tests DISCOVERY_MODE PRE_TEST)

# Installs the library, then builds and runs the example as a project of its own.
set(prefix ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME install
  COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${prefix})
add_test(NAME example_against_the_installed_library
  COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${PROJECT_SOURCE_DIR}/examples ${CMAKE_CURRENT_BINARY_DIR}/outside
    --build-generator ${CMAKE_GENERATOR} --build-makeprogram ${CMAKE_MAKE_PROGRAM}
    --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}
    --test-command find_period)
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(example_against_the_installed_library PROPERTIES
  FIXTURES_REQUIRED installed PASS_REGULAR_EXPRESSION "period 0.567")

if(EPICYCLE_WITH_CUDA)
  set(example ${PROJECT_SOURCE_DIR}/examples/block_fft)
  add_test(NAME block_fft_from_the_installed_headers
    COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${example} ${CMAKE_CURRENT_BINARY_DIR}/tone
      --build-generator ${CMAKE_GENERATOR} --build-makeprogram ${CMAKE_MAKE_PROGRAM}
      --build-options -DCMAKE_PREFIX_PATH=${prefix} -DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}
      --test-command loudest_tone)
  set_tests_properties(block_fft_from_the_installed_headers PROPERTIES FIXTURES_REQUIRED installed
    PASS_REGULAR_EXPRESSION "signal 7 is loudest in bin 107" SKIP_REGULAR_EXPRESSION "no GPU to run on")
  add_test(NAME block_fft_refuses_a_wrong_size
    COMMAND ${CMAKE_CUDA_COMPILER} -std=c++20 -DSAMPLES=1000 -I${PROJECT_SOURCE_DIR}/include
      -ptx ${example}/loudest_tone.cu)
  set_tests_properties(block_fft_refuses_a_wrong_size PROPERTIES
    PASS_REGULAR_EXPRESSION "N must be a power of two")
endif()
