add_executable(parameter_server parameter_server.c)
target_link_libraries(parameter_server PRIVATE tfops::tfops)
