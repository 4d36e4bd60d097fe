tfops_test(allocation_test STARVED)
tfops_test(export_test)
tfops_test(graphs_test)
tfops_test(kernels_test INTERNAL)
tfops_test(layer_test)
tfops_test(misuse_test)
tfops_test_program(graph_driver)
tfops_test_program(layer_driver)

# The arithmetic alone, without TensorFlow, so that it can run under ThreadSanitizer.
add_executable(embedding_math_test math_test.c)
set_target_properties(embedding_math_test PROPERTIES OUTPUT_NAME math_test)
target_link_libraries(embedding_math_test PRIVATE tfops_embedding_math deps::cmocka)
add_test(NAME embedding/math_test COMMAND embedding_math_test)
