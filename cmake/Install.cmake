include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tfops")

install(TARGETS tfops tfops_embedding tfops_cli)
install(DIRECTORY include/tfops "${PROJECT_BINARY_DIR}/include/tfops" TYPE INCLUDE
        FILES_MATCHING PATTERN "*.h")
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

configure_package_config_file(cmake/tfops-config.cmake.in tfops-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(tfops-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/tfops-config.cmake"
              "${PROJECT_BINARY_DIR}/tfops-config-version.cmake" DESTINATION "${package_dir}")

# The prefix is known only when installing, and a run path has to be absolute.
set(prefix "@CMAKE_INSTALL_PREFIX@")
configure_file(cmake/tfops.pc.in tfops.pc.in @ONLY)
configure_file(cmake/tfops-engine.pc.in tfops-engine.pc @ONLY)
install(CODE "
  get_filename_component(CMAKE_INSTALL_PREFIX \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
  configure_file([[${PROJECT_BINARY_DIR}/tfops.pc.in]] [[${PROJECT_BINARY_DIR}/tfops.pc]] @ONLY)")
install(FILES "${PROJECT_BINARY_DIR}/tfops.pc" "${PROJECT_BINARY_DIR}/tfops-engine.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
