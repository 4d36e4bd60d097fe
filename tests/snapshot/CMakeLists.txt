tfops_test(step_test SOURCES job.c)
tfops_test_program(driver SOURCES job.c)
