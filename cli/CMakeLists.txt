file(GLOB sources CONFIGURE_DEPENDS *.c)

add_executable(tfops_cli ${sources})
target_compile_definitions(tfops_cli PRIVATE "TFOPS_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(tfops_cli PRIVATE tfops::tfops tfops_reference tfops_registry
                      TensorFlow::TensorFlow deps::jansson m)
set_target_properties(tfops_cli PROPERTIES OUTPUT_NAME tfops
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(product tfops_cli)
