set(manifest "${PROJECT_SOURCE_DIR}/ops/manifest.jsonl")
set(header "${PROJECT_BINARY_DIR}/include/tfops/ops.h")
file(GLOB hand_written CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/tfops/*.h")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include/tfops")

# From a manifest to C.
add_library(tfops_generator STATIC api.c describe.c emit_header.c emit_source.c kinds.c manifest.c
            names.c tool.c ../src/base/atomic_file.c)
target_include_directories(tfops_generator PUBLIC "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(tfops_generator PUBLIC deps::jansson)

# From the engine's registry to a manifest.
add_library(tfops_registry STATIC refresh.c registry.c)
target_link_libraries(tfops_registry PUBLIC tfops_generator PRIVATE tfops_proto)

add_executable(tfops-generate generate_main.c)
target_link_libraries(tfops-generate PRIVATE tfops_generator)

add_executable(tfops-refresh refresh_main.c)
target_link_libraries(tfops-refresh PRIVATE tfops_registry TensorFlow::TensorFlow)
add_custom_target(manifest COMMAND tfops-refresh "${manifest}" ${hand_written} VERBATIM)

# The generator leaves unchanged files alone, so the stamp is what says that it has run.
add_custom_command(OUTPUT ops.stamp BYPRODUCTS "${header}" ops.c names.json
  COMMAND tfops-generate "${manifest}" "${header}" ops.c names.json ${hand_written}
  COMMAND "${CMAKE_COMMAND}" -E touch ops.stamp
  DEPENDS tfops-generate "${manifest}" ${hand_written}
  COMMENT "Generating the op builders" VERBATIM)
add_custom_target(tfops_generated DEPENDS ops.stamp)

# The library's own manifest and names, for the tfops command.
set(names "${CMAKE_CURRENT_BINARY_DIR}/names.json")
add_library(tfops_builtin STATIC builtin.c)
target_compile_definitions(tfops_builtin PRIVATE "MANIFEST=\"${manifest}\"" "NAMES=\"${names}\"")
set_source_files_properties(builtin.c PROPERTIES OBJECT_DEPENDS "${manifest};${names}")
target_link_libraries(tfops_builtin PUBLIC tfops_generator)
add_dependencies(tfops_builtin tfops_generated)

add_library(tfops_headers INTERFACE)
target_include_directories(tfops_headers INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>"
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>" $<INSTALL_INTERFACE:include>)
add_dependencies(tfops_headers tfops_generated)

# Thousands of functions that only pass arguments on: optimising or instrumenting them costs build
# time and buys nothing.
add_library(tfops_ops OBJECT ops.c)
target_compile_options(tfops_ops PRIVATE -Og -g0 -fno-sanitize=all)
target_link_libraries(tfops_ops PUBLIC tfops_headers)
