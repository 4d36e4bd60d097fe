tfops_test(dataset_test SOURCES ../data/reader.c LIBRARIES deps::z)
tfops_test(graph_def_test)
tfops_test(operand_test)
tfops_test(snapshot_test)
tfops_test(sparse_test)
tfops_test(variable_test LIBRARIES train_test_support)
tfops_test(rows_test INTERNAL SOURCES notation.c call_cases.c dataset_cases.c operand_cases.c
           sparse_cases.c state_cases.c)
target_compile_options(guard_rows_test PRIVATE -Wno-missing-field-initializers)
