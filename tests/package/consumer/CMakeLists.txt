# A project of someone else's that uses tfops: installed, or with -DTFOPS_URL from a git repository.
cmake_minimum_required(VERSION 3.24)
project(consumer C)

if(TFOPS_URL)
  include(FetchContent)
  FetchContent_Declare(tfops GIT_REPOSITORY "${TFOPS_URL}" GIT_TAG "${TFOPS_TAG}")
  FetchContent_MakeAvailable(tfops)
else()
  find_package(tfops 1 REQUIRED)
endif()

file(GLOB sources *.c)
add_executable(program ${sources})
target_link_libraries(program PRIVATE tfops::tfops m)
