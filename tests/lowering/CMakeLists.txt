add_library(lowering_random STATIC random_graph.c arithmetic_moves.c layer_moves.c layout_moves.c)
target_compile_options(lowering_random PRIVATE -O0)
target_link_libraries(lowering_random PUBLIC tfops_test_support)

tfops_test(random_test INTERNAL SOURCES lowered.c LIBRARIES lowering_random native_trial)
