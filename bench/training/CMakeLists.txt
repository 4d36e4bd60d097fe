# A test runs this too, so it is built with everything else.
add_executable(training_tfops training_tfops.c models.c)
target_link_libraries(training_tfops PRIVATE tfops::tfops)
add_dependencies(benchmarks training_tfops)
