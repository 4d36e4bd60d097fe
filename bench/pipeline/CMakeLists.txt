set(demo "${PROJECT_SOURCE_DIR}/examples/classify")
add_executable(pipeline_tfops EXCLUDE_FROM_ALL pipeline_tfops.c "${demo}/corpus.c" "${demo}/lines.c")
target_include_directories(pipeline_tfops PRIVATE "${demo}")
target_link_libraries(pipeline_tfops PRIVATE tfops::tfops)
add_dependencies(benchmarks pipeline_tfops)

add_executable(csv_tfops EXCLUDE_FROM_ALL csv_tfops.c)
target_link_libraries(csv_tfops PRIVATE tfops::tfops)
add_dependencies(benchmarks csv_tfops)
