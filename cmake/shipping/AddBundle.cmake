# tfops_add_bundle(target [DESTINATION folder] [FILES paths...] [LIBRARIES libraries...])
#
# Keeps a folder with the program and the libraries that it needs: docs/shipping.md.
cmake_policy(VERSION 3.24)
include("${CMAKE_CURRENT_LIST_DIR}/Arguments.cmake")

function(tfops_add_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" DESTINATION "FILES;LIBRARIES")
  _tfops_check_arguments(tfops_add_bundle "${target}")
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|MODULE_LIBRARY|SHARED_LIBRARY)$")
    message(FATAL_ERROR "tfops_add_bundle: ${target} is neither a program nor a shared library")
  endif()
  if(NOT DEFINED arg_DESTINATION)
    set(arg_DESTINATION ${target}-bundle)
  endif()
  get_filename_component(folder "${arg_DESTINATION}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  _tfops_resolve_paths(arg_FILES)
  _tfops_resolve_paths(arg_LIBRARIES)

  # The copy's run path is written over this one, so even a program without tfops has to have one.
  set_property(TARGET ${target} APPEND PROPERTY BUILD_RPATH "$ORIGIN/lib")
  set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS -Wl,--disable-new-dtags)

  add_custom_target(${target}_bundle ALL
    COMMAND "${CMAKE_COMMAND}" "-DPROGRAM=$<TARGET_FILE:${target}>" "-DDESTINATION=${folder}"
            "-DFILES=${arg_FILES};$<TARGET_PROPERTY:${target},_TFOPS_WEIGHTS>"
            "-DLIBRARIES=${arg_LIBRARIES}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Bundle.cmake"
    COMMENT "Bundling ${target}" VERBATIM)
endfunction()
