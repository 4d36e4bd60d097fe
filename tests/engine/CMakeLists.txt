# A custom op library, and the same code as a device plug-in.
foreach(name scale_ops scale_plugin)
  add_library(engine_${name} MODULE scale_ops.c)
  set_target_properties(engine_${name} PROPERTIES OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_include_directories(engine_${name} PRIVATE "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(engine_${name} PRIVATE TensorFlow::TensorFlow)
endforeach()
target_compile_definitions(engine_scale_plugin PRIVATE AS_PLUGIN)

# Its builders, from a manifest that an earlier version of the library left.
add_custom_command(OUTPUT scale_ops_builders.c scale_ops_builders.h
  COMMAND "${CMAKE_COMMAND}" -E copy "${CMAKE_CURRENT_SOURCE_DIR}/scale_ops.jsonl" kept.jsonl
  COMMAND "${CMAKE_COMMAND}" -E env ASAN_OPTIONS=detect_leaks=0 $<TARGET_FILE:tfops_cli> gen
          $<TARGET_FILE:engine_scale_ops> --manifest kept.jsonl
  COMMAND "${CMAKE_COMMAND}" -E touch scale_ops_builders.c scale_ops_builders.h
  DEPENDS tfops_cli engine_scale_ops scale_ops.jsonl VERBATIM)

tfops_test(library_test SOURCES scale_ops_builders.c)
target_include_directories(engine_library_test PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(engine_library_test engine_scale_plugin)

tfops_test_program(noisy)
tfops_test_program(quiet_from_start SOURCES noisy.c)
tfops_test(log_test SOURCES ../support/process.c)
add_dependencies(engine_log_test engine_noisy engine_quiet_from_start)

tfops_test(empty_slices_test)
tfops_test(kernel_test INTERNAL)
tfops_test(locale_test)
tfops_test(process_test SOURCES ../support/process.c)

add_library(engine_mock_gpu MODULE mock_gpu.c)
target_compile_options(engine_mock_gpu PRIVATE -Wno-unused-parameter)
target_link_libraries(engine_mock_gpu PRIVATE TensorFlow::TensorFlow)
tfops_test(device_test)
target_compile_definitions(engine_device_test PRIVATE "MOCK_GPU=\"$<TARGET_FILE:engine_mock_gpu>\"")
add_dependencies(engine_device_test engine_mock_gpu)
