include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tfops")
set(own_dir "${CMAKE_INSTALL_LIBDIR}/tfops")

set_target_properties(tfops_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${TFOPS_LIBDIR_FROM_BINDIR}")
# A library that is loaded through its link in own_dir has that folder as its $ORIGIN.
set_target_properties(tfops tfops_embedding tfops_engine_loader PROPERTIES
                      INSTALL_RPATH "$ORIGIN;$ORIGIN/..")
set_target_properties(tfops_cli tfops tfops_embedding tfops_engine_loader PROPERTIES
                      INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS tfops tfops_embedding tfops_cli)
install(TARGETS tfops_engine_names tfops_engine_loader LIBRARY DESTINATION "${own_dir}")
install(DIRECTORY include/tfops "${PROJECT_BINARY_DIR}/include/tfops" TYPE INCLUDE
        FILES_MATCHING PATTERN "*.h")
install(FILES CHANGELOG.md LICENSE README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

# Other packages may share the prefix, so programs reach tfops through links in a folder of its own.
set(links "${PROJECT_BINARY_DIR}/links")
file(REMOVE_RECURSE "${links}")
file(MAKE_DIRECTORY "${links}/include")
foreach(name libtfops.so libtfops.so.${PROJECT_VERSION_MAJOR})
  file(CREATE_LINK ../libtfops.so.${PROJECT_VERSION} "${links}/${name}" SYMBOLIC)
endforeach()
file(CREATE_LINK ../libtfops_embedding.so "${links}/libtfops_embedding.so" SYMBOLIC)
file(RELATIVE_PATH headers "${CMAKE_INSTALL_FULL_LIBDIR}/tfops/include"
     "${CMAKE_INSTALL_FULL_INCLUDEDIR}/tfops")
file(CREATE_LINK "${headers}" "${links}/include/tfops" SYMBOLIC)
# An earlier installation may have had another engine.
install(CODE "
  get_filename_component(newer [[${own_dir}/newer]] ABSOLUTE BASE_DIR \"\${CMAKE_INSTALL_PREFIX}/\")
  file(REMOVE_RECURSE \"\$ENV{DESTDIR}\${newer}\")")
install(DIRECTORY "${links}/" "${TFOPS_OWN_DIR}/newer" DESTINATION "${own_dir}")

configure_package_config_file(cmake/tfops-config.cmake.in tfops-config.cmake
  INSTALL_DESTINATION "${package_dir}" PATH_VARS own_dir CMAKE_INSTALL_BINDIR)
write_basic_package_version_file(tfops-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/tfops-config.cmake"
              "${PROJECT_BINARY_DIR}/tfops-config-version.cmake" DESTINATION "${package_dir}")
install(DIRECTORY cmake/shipping/ DESTINATION "${package_dir}")

# The prefix is known only when installing. The run path names it twice: `pkg-config --define-prefix`
# makes the variable right for a prefix that was moved, but relative if PKG_CONFIG_PATH is.
set(prefix "@CMAKE_INSTALL_PREFIX@")
list(JOIN TFOPS_LINK_FLAGS " " link_flags)
configure_file(cmake/tfops.pc.in tfops.pc.in @ONLY)
configure_file(cmake/tfops-engine.pc.in tfops-engine.pc @ONLY)
install(CODE "
  get_filename_component(CMAKE_INSTALL_PREFIX \"\${CMAKE_INSTALL_PREFIX}\" ABSOLUTE)
  configure_file([[${PROJECT_BINARY_DIR}/tfops.pc.in]] [[${PROJECT_BINARY_DIR}/tfops.pc]] @ONLY)")
install(FILES "${PROJECT_BINARY_DIR}/tfops.pc" "${PROJECT_BINARY_DIR}/tfops-engine.pc"
        DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
