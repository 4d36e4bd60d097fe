add_executable(gpt2 gpt2.c)
target_link_libraries(gpt2 PRIVATE tfops::tfops deps::jansson)
