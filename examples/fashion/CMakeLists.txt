add_executable(fashion main.c idx.c model.c)
target_link_libraries(fashion PRIVATE tfops::tfops deps::z m)
