tfops_test(options_test INTERNAL)

# The linker takes the grown batch step, and so leaves the static library's own alone.
include(grow_options.cmake)
tfops_test(grown_options_test INTERNAL SOURCES ../data/reader.c $<TARGET_OBJECTS:grown_batch>)
