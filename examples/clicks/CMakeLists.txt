add_executable(clicks clicks.c)
target_link_libraries(clicks PRIVATE tfops::tfops)
target_compile_options(clicks PRIVATE -Wno-unused-parameter)
