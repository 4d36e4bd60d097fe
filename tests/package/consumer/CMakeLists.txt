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

file(GLOB sources program/*.c)
add_executable(program ${sources})
target_link_libraries(program PRIVATE tfops::tfops m)
tfops_add_bundle(program)

add_executable(predict predict.c)
tfops_add_model(predict model)
tfops_add_model(predict model NAME scale SIGNATURE scale)
# The other instruction sets only take longer to compile.
target_compile_definitions(predict PRIVATE NET_INSTRUCTIONS_PORTABLE SCALE_INSTRUCTIONS_PORTABLE)

# Too slow for `make test`.
if(ENABLE_CXX)
  enable_language(CXX)
  add_executable(engine engine.cc)
  target_compile_features(engine PRIVATE cxx_std_20)
  target_link_libraries(engine PRIVATE tfops::engine)
  install(TARGETS engine)
endif()
