add_executable(kernel_steps steps.c)
target_compile_options(kernel_steps PRIVATE -O2 -ffp-contract=fast)
target_link_libraries(kernel_steps PRIVATE tfops_native)
add_dependencies(benchmarks kernel_steps)
