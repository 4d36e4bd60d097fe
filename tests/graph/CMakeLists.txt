foreach(name constant scope build op function graph import eager memory long_lists)
  tfops_test(${name}_test)
endforeach()
tfops_test(engine_handles_test LIBRARIES tfops::engine)
tfops_test(misuse_test LIBRARIES tfops::engine)
tfops_test(allocation_test STARVED)
tfops_test(traits_test INTERNAL)
tfops_test(walk_test INTERNAL SOURCES deep.c)
tfops_test(source_line_test)

# It compares a whole message.
target_compile_definitions(graph_scope_test PRIVATE TFO_NO_SOURCE_LINES)
tfops_test(unnamed_resource_test)
tfops_test(lifetime_test)
