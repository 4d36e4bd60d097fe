add_executable(fashion fashion.c)
target_link_libraries(fashion PRIVATE tfops::tfops deps::z)
