tfops_test_program(missing_ops_driver)
tfops_test_program(text_driver)
tfops_test(swapped_test)
set_target_properties(engines_swapped_test PROPERTIES ENABLE_EXPORTS ON)

# Configuring compiles the probe by itself. Here it gets the project's warnings and linters too.
add_library(engines_probe OBJECT "${PROJECT_SOURCE_DIR}/cmake/engine_probe.c")
target_include_directories(engines_probe PRIVATE "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(engines_probe PRIVATE TensorFlow::Framework)
