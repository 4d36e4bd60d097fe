add_library(stored_subjects OBJECT subjects.c ../data/reader.c)
target_link_libraries(stored_subjects PUBLIC tfops_test_support)

foreach(name embedding_test position_test snapshot_hash_test snapshot_test)
  tfops_test(${name} LIBRARIES stored_subjects)
endforeach()
tfops_test_program(write LIBRARIES stored_subjects)
