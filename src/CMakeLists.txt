file(GLOB sources CONFIGURE_DEPENDS */*.c */*/*.c)

# tfops compile pastes the text of the kernels into what it writes.
file(GLOB_RECURSE native CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}"
     "${PROJECT_SOURCE_DIR}/native/*.[ch]")
list(TRANSFORM native PREPEND "${PROJECT_SOURCE_DIR}/" OUTPUT_VARIABLE native_paths)
add_custom_command(OUTPUT native_text.c
  COMMAND "${CMAKE_COMMAND}" "-DFILES=${native}" "-DOUTPUT=${CMAKE_CURRENT_BINARY_DIR}/native_text.c"
          -P cmake/EmbedText.cmake
  DEPENDS ${native_paths} ../cmake/EmbedText.cmake
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" VERBATIM)

add_library(tfops_objects OBJECT ${sources} native_text.c)
target_include_directories(tfops_objects PUBLIC .)
# An op that the library builds has the line of the user's call.
target_compile_definitions(tfops_objects PRIVATE TFO_NO_SOURCE_LINES)
set_source_files_properties(engine/version_check.c PROPERTIES
                            COMPILE_DEFINITIONS "ENGINE_SERIES=\"${TFOPS_ENGINE_SERIES}\"")
target_compile_options(tfops_objects PRIVATE -fno-semantic-interposition)
target_link_libraries(tfops_objects PUBLIC tfops_headers tfops_proto TensorFlow::TensorFlow
                      tfops_embedding tfops_native tfops_pool
                      deps::jansson deps::z deps::isal deps::zip Threads::Threads
                      m ${CMAKE_DL_LIBS})

add_library(tfops SHARED)
add_library(tfops::tfops ALIAS tfops)
target_link_libraries(tfops PUBLIC tfops_headers PRIVATE tfops_objects tfops_ops)
target_link_options(tfops PRIVATE "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                    LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(tfops PROPERTIES VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR})
add_dependencies(product tfops)

# The same code with its internals in reach, for tests. It is no archive, from which the linker
# would drop the files that only register a hook.
add_library(tfops_static INTERFACE)
target_link_libraries(tfops_static INTERFACE tfops_objects tfops_ops
                      $<TARGET_OBJECTS:tfops_objects> $<TARGET_OBJECTS:tfops_ops>)
