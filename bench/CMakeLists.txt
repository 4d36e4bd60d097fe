# The contenders that need nothing but tfops and its engine. run.py builds the others.
foreach(name deadlines ops_tfops models_tfops)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE tfops::tfops m)
endforeach()

add_executable(ops_raw ops_raw.c)
target_link_libraries(ops_raw PRIVATE TensorFlow::TensorFlow)

add_custom_target(benchmarks DEPENDS deadlines ops_tfops models_tfops ops_raw sweep_cost)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder "${list}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
