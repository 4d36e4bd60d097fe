add_executable(recommend recommend.c)
target_link_libraries(recommend PRIVATE tfops::tfops)
