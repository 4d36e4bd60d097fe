# The threads of the embedding kernels and of frozen models. Each library links its own copy.
add_library(tfops_pool STATIC pool.c)
target_include_directories(tfops_pool PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(tfops_pool PUBLIC Threads::Threads m)
