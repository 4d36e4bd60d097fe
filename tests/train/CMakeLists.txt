add_library(train_test_support STATIC runner.c)
target_link_libraries(train_test_support PUBLIC tfops_test_support)

foreach(name variable optimizer step_options checkpoint index series stored whole_steps misuse)
  tfops_test(${name}_test LIBRARIES train_test_support)
endforeach()
tfops_test(kill_test LIBRARIES train_test_support ${CMAKE_DL_LIBS})
set_target_properties(train_kill_test PROPERTIES ENABLE_EXPORTS ON)
tfops_test(state_test INTERNAL SOURCES runner.c)

tfops_test_program(driver LIBRARIES train_test_support)
tfops_test(allocation_test STARVED)
