tfops_test_program(driver SOURCES cases.c)
