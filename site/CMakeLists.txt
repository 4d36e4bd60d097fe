# It reads the library's own tables, so it links the objects and not libtfops.
add_executable(site_facts facts.c)
target_link_libraries(site_facts PRIVATE tfops_static tfops_reference)
set_target_properties(site_facts PROPERTIES OUTPUT_NAME facts)
target_compile_definitions(site_facts PRIVATE "TFOPS_VERSION=\"${PROJECT_VERSION}\"")
