# Takes the place of CMakeLists.txt in a copy of the release. It generates the release's ops.h, and
# links the release's examples with any LIBRARY, so the release's own library is never built.
cmake_minimum_required(VERSION 3.24)
project(tfops LANGUAGES C)

set(CMAKE_C_STANDARD 11)
add_compile_definitions(_GNU_SOURCE)
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
# Release 1.0 looks for crc32c, which only its library uses.
set(TFOPS_crc32c_INCLUDE_DIR "${PROJECT_SOURCE_DIR}")
set(TFOPS_crc32c_LIBRARY unused)
include(Dependencies)

add_subdirectory(src/proto EXCLUDE_FROM_ALL)
add_subdirectory(generator EXCLUDE_FROM_ALL)

if(NOT LIBRARY)
  return()
endif()

add_library(tfops INTERFACE)
add_library(tfops::tfops ALIAS tfops)
target_link_libraries(tfops INTERFACE tfops_headers "${LIBRARY}")
target_link_options(tfops INTERFACE "SHELL:${TFOPS_RUNTIME_FLAGS}")

add_subdirectory(examples)
