add_executable(growth EXCLUDE_FROM_ALL growth.c graph_jobs.c state_jobs.c data_jobs.c)
target_link_libraries(growth PRIVATE tfops::tfops)
add_dependencies(benchmarks growth)
