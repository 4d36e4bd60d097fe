# The kernels of frozen and compiled models. They get the flags that written C gets, so that a
# measurement of one holds for the other.
add_library(tfops_native STATIC find.c program.c run.c scratch.c sets/avx2.c sets/avx512.c sets/neon.c
            sets/portable.c)
target_compile_options(tfops_native PRIVATE $<IF:$<CONFIG:Debug>,-O1,-O2>)
target_include_directories(tfops_native PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(tfops_native PUBLIC m)
