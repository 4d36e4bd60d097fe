# A test runs this too, so it is built with everything else.
add_executable(training_tfops training_tfops.c models.c)
target_link_libraries(training_tfops PRIVATE tfops::tfops)
set_target_properties(training_tfops PROPERTIES EXCLUDE_FROM_ALL OFF)
add_dependencies(benchmarks training_tfops)
