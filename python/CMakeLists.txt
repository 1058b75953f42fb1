find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core STABLE_ABI NB_STATIC NB_SUPPRESS_WARNINGS NOMINSIZE
  bindings/arrays.cpp bindings/core.cpp bindings/elementwise.cpp bindings/fft.cpp
  bindings/gather.cpp bindings/imaging.cpp
  bindings/nufft.cpp bindings/settings.cpp)
target_link_libraries(_core PRIVATE epicycle epicycle_internal)
target_compile_definitions(_core PRIVATE EPICYCLE_VERSION="${PROJECT_VERSION}")
# The static CUDA runtime must not meet the one that CuPy or PyTorch has loaded.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
install(TARGETS _core LIBRARY DESTINATION epicycle COMPONENT python EXCLUDE_FROM_ALL)
