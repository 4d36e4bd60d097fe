tfops_test(options_test INTERNAL)

# The grown batch step comes first, so the linker takes it in place of the library's own.
include(grow_options.cmake)
tfops_test(grown_options_test INTERNAL SOURCES ../data/reader.c $<TARGET_OBJECTS:grown_batch>)
target_link_options(base_grown_options_test PRIVATE LINKER:--allow-multiple-definition)
tfops_test(containers_test INTERNAL)

tfops_test(replace_test SOURCES writers.c)
tfops_test(fault_test SOURCES writers.c faulty_disk.c LIBRARIES ${CMAKE_DL_LIBS})
set_target_properties(base_fault_test PROPERTIES ENABLE_EXPORTS ON)
