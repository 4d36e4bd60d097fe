tfops_test(layers_test)
tfops_test(random_test)
tfops_test(misuse_test STARVED SOURCES cases.c)

tfops_test_program(driver SOURCES cases.c)
