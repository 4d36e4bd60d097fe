add_executable(frozen EXCLUDE_FROM_ALL frozen.c)
target_link_libraries(frozen PRIVATE tfops::tfops m)
add_dependencies(benchmarks frozen tfops_cli)
