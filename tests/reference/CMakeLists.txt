tfops_test(reference_test SOURCES ../support/process.c LIBRARIES tfops_reference)
add_dependencies(reference_reference_test tfops_cli)
