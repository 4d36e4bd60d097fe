tfops_test(dataset_test SOURCES ../data/reader.c LIBRARIES deps::z)
tfops_test(graph_def_test INTERNAL SOURCES ../graph/deep.c)
tfops_test(operand_test)
get_test_property(guard/operand_test ENVIRONMENT environment)
set_tests_properties(guard/operand_test PROPERTIES ENVIRONMENT
                     "${environment};TF_ENABLE_ONEDNN_OPTS=1")
tfops_test(rule_test INTERNAL SOURCES ../model/frozen_pair.c ../model/sample.c)
tfops_test(snapshot_test)
tfops_test(sparse_test)
tfops_test(variable_test LIBRARIES train_test_support)
tfops_test(rows_test INTERNAL SOURCES notation.c call_cases.c dataset_cases.c operand_cases.c
           sparse_cases.c state_cases.c)
target_compile_options(guard_rows_test PRIVATE -Wno-missing-field-initializers)
