cmake_minimum_required(VERSION 3.24)
project(tfops VERSION 1.1.0 DESCRIPTION "TensorFlow for C programmers" LANGUAGES C)

option(TFOPS_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(TFOPS_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(TFOPS_WERROR "Treat warnings as errors" OFF)
set(TFOPS_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)
if(NOT DEFINED CMAKE_INSTALL_LIBDIR)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
set(CMAKE_INSTALL_RPATH "$ORIGIN" "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic $<$<BOOL:${TFOPS_WERROR}>:-Werror>)
if(TFOPS_SANITIZE)
  add_compile_options(-fsanitize=${TFOPS_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1) # reports need only the lines
  add_link_options(-fsanitize=${TFOPS_SANITIZE})
endif()

include(GNUInstallDirs)
include(Dependencies)

# Everything that is installed.
add_custom_target(product)

foreach(part src/proto generator native pool plugin src cli)
  add_subdirectory(${part})
endforeach()
include(Install)
if(TFOPS_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(TFOPS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
