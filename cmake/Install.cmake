# Installs the library, its headers, and the package that provides epicycle::epicycle.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/epicycle)

install(TARGETS epicycle EXPORT epicycleTargets)
install(DIRECTORY include/epicycle TYPE INCLUDE)
install(EXPORT epicycleTargets NAMESPACE epicycle:: DESTINATION ${package_dir})

configure_package_config_file(cmake/epicycleConfig.cmake.in epicycleConfig.cmake
  INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(epicycleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/epicycleConfig.cmake
              ${PROJECT_BINARY_DIR}/epicycleConfigVersion.cmake
  DESTINATION ${package_dir})
