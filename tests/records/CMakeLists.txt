tfops_test(record_test)
tfops_test(example_test)
tfops_test(misuse_test)
tfops_test_program(driver)
