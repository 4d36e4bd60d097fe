foreach(name apply_test call_test damage_test echo_test misuse_test replace_test stored_test)
  tfops_test(${name} SOURCES sample.c)
endforeach()
tfops_test(export_test SOURCES sample.c LIBRARIES TensorFlow::TensorFlow)
tfops_test(forms_test SOURCES sample.c)
tfops_test(sync_test)
tfops_test(allocation_test STARVED SOURCES sample.c)
tfops_test(objects_test STARVED SOURCES sample.c)

tfops_test_program(call_driver)
tfops_test_program(forms_driver SOURCES sample.c LIBRARIES deps::jansson)
tfops_test_program(export_driver SOURCES sample.c)
tfops_test_program(functions_driver)
tfops_test_program(tune_driver)

tfops_test(frozen_test SOURCES frozen_pair.c sample.c)
tfops_test(frozen_allocation_test STARVED SOURCES frozen_pair.c sample.c)
foreach(name serving_test warm_up_test)
  tfops_test(${name} SOURCES allocations.c frozen_pair.c sample.c)
endforeach()
tfops_test(handle_test SOURCES frozen_pair.c sample.c)

# It fills the options by position, as the release had them.
target_compile_options(model_misuse_test PRIVATE -Wno-missing-field-initializers)
