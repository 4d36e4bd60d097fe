# These build what tfops compile writes, with the project's compiler and sanitizers.
set_source_files_properties(written.c PROPERTIES COMPILE_DEFINITIONS
  "C_COMPILER=\"${CMAKE_C_COMPILER}\";SANITIZERS=\"${TFOPS_SANITIZE}\"")
foreach(name written_batch_test written_call_test written_refusal_test)
  tfops_test(${name} SOURCES written.c LIBRARIES ${CMAKE_DL_LIBS})
endforeach()
tfops_test(written_allocation_test STARVED SOURCES written.c LIBRARIES ${CMAKE_DL_LIBS})

tfops_test_program(every_step_driver SOURCES written.c LIBRARIES ${CMAKE_DL_LIBS})
add_test(NAME compile/every_step_test COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/targets/run.sh"
         $<TARGET_FILE:compile_every_step_driver> native clang-warnings)
set_tests_properties(compile/every_step_test PROPERTIES ENVIRONMENT
  "CC=${CMAKE_C_COMPILER};LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/support/leaks.txt")

add_subdirectory(lowering)
