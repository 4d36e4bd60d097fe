file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/main[.]c$")

# The subcommands stand apart from main, so that a test can call them in its own process.
add_library(tfops_commands STATIC ${sources})
target_compile_definitions(tfops_commands PRIVATE TFO_NO_SOURCE_LINES)
target_link_libraries(tfops_commands PUBLIC tfops::tfops tfops_reference tfops_registry
                      TensorFlow::TensorFlow deps::jansson Threads::Threads m)

add_executable(tfops_cli main.c)
target_compile_definitions(tfops_cli PRIVATE "TFOPS_VERSION=\"${PROJECT_VERSION}\"")
target_link_libraries(tfops_cli PRIVATE tfops_commands)
set_target_properties(tfops_cli PROPERTIES OUTPUT_NAME tfops
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
add_dependencies(product tfops_cli)
