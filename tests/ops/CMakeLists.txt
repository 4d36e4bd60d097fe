set(manifest "${PROJECT_SOURCE_DIR}/ops/manifest.jsonl")

add_executable(ops_write_calls write_calls.c)
target_link_libraries(ops_write_calls PRIVATE tfops_generator)
add_custom_command(OUTPUT calls.c COMMAND ops_write_calls "${manifest}" calls.c
                   DEPENDS ops_write_calls "${manifest}" VERBATIM)
set_source_files_properties(calls.c PROPERTIES COMPILE_OPTIONS "-g0;-fno-sanitize=all")

add_library(ops_cases STATIC calls.c cases.c values.c)
target_include_directories(ops_cases PRIVATE .)
target_compile_options(ops_cases PRIVATE -O0)
target_compile_definitions(ops_cases PRIVATE "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
target_link_libraries(ops_cases PUBLIC tfops_generator tfops_static)

tfops_test(every_builder_test INTERNAL LIBRARIES ops_cases)
tfops_test_program(every_builder_driver INTERNAL LIBRARIES ops_cases)
tfops_test(yardstick_test SOURCES yardstick.c)
tfops_test(views_test)
tfops_test_program(yardstick_driver SOURCES yardstick.c)
