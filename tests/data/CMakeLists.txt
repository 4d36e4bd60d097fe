foreach(name source_test step_test iterator_test position_test text_test csv_test
        memory_test misuse_test component_test everyday_test)
  tfops_test(${name} SOURCES reader.c LIBRARIES deps::z)
endforeach()
foreach(name spreadsheet_test file_source_test ignore_errors_test)
  tfops_test(${name} SOURCES reader.c LIBRARIES deps::z)
endforeach()
tfops_test(whole_pass_test SOURCES reader.c LIBRARIES ${CMAKE_DL_LIBS})
tfops_test(allocation_test STARVED SOURCES reader.c)
tfops_test_program(pipeline_driver SOURCES reader.c)

tfops_test(ragged_test)
tfops_test(sparse_test)
tfops_test(sparse_misuse_test)
tfops_test(sparse_allocation_test STARVED)

if(TARGET classify)
  tfops_test(classify_test)
  add_dependencies(data_classify_test classify)
endif()

# It compares whole messages.
target_compile_definitions(data_iterator_test PRIVATE TFO_NO_SOURCE_LINES)
