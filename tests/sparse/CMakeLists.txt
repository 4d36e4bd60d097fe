tfops_test(sparse_test)
tfops_test(guard_test)
tfops_test(misuse_test)
tfops_test(allocation_test STARVED)
