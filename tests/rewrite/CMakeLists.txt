tfops_test(xla_test)
tfops_test(copy_test INTERNAL SOURCES ../graph/deep.c)
tfops_test(freeze_test STARVED SOURCES ../graph/deep.c)
