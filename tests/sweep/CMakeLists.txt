tfops_test_program(sweep INTERNAL SOURCES run.c slip.c trial.c value.c words.c)
target_compile_options(sweep_sweep PRIVATE -O1 -Wno-missing-field-initializers)
tfops_test_program(cost INTERNAL)

# Quick slices. `make test-sweep` runs the whole.
add_test(NAME sweep/known_slips_built COMMAND sweep_sweep -b)
add_test(NAME sweep/known_slips_run COMMAND sweep_sweep -k -e 10)
add_test(NAME sweep/slice COMMAND sweep_sweep -s 1 -e 40 -n 40)
set_tests_properties(sweep/known_slips_built sweep/known_slips_run sweep/slice
                     PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
