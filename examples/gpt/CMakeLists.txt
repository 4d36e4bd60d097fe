add_executable(gpt gpt.c)
target_link_libraries(gpt PRIVATE tfops::tfops)
