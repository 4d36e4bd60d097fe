add_library(stored_subjects OBJECT subjects.c file_subjects.c training_subjects.c ../data/reader.c)
target_link_libraries(stored_subjects PUBLIC tfops_test_support deps::z)

foreach(name embedding_test file_source_test position_test snapshot_hash_test snapshot_test
             training_test)
  tfops_test(${name} LIBRARIES stored_subjects)
endforeach()
tfops_test_program(write LIBRARIES stored_subjects)
