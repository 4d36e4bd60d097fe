find_package(TensorFlow REQUIRED)
include(CheckEngine)
# A conda prefix that holds TensorFlow may hold the rest as well.
list(APPEND CMAKE_PREFIX_PATH ${TensorFlow_ROOT})
find_package(Threads REQUIRED)
find_program(TFOPS_PROTOC protoc REQUIRED)
find_program(TFOPS_PROTOC_GEN_C protoc-gen-c REQUIRED)

# Defines the target deps::<library> from a header and a library on the prefix path.
function(tfops_dependency library header)
  find_path(TFOPS_${library}_INCLUDE_DIR ${header} REQUIRED)
  find_library(TFOPS_${library}_LIBRARY ${library} REQUIRED)
  add_library(deps::${library} INTERFACE IMPORTED)
  target_include_directories(deps::${library} INTERFACE "${TFOPS_${library}_INCLUDE_DIR}")
  target_link_libraries(deps::${library} INTERFACE "${TFOPS_${library}_LIBRARY}")
endfunction()

tfops_dependency(protobuf-c protobuf-c/protobuf-c.h)
tfops_dependency(jansson jansson.h)
tfops_dependency(z zlib.h)
tfops_dependency(isal isa-l/crc.h)
tfops_dependency(zip zip.h)

# Defines a static library of the C code for some .proto files, included as "<name>.pb-c.h".
function(tfops_proto_library target)
  set(sources)
  foreach(proto ${ARGN})
    get_filename_component(proto "${proto}" ABSOLUTE)
    get_filename_component(folder "${proto}" DIRECTORY)
    get_filename_component(name "${proto}" NAME_WE)
    add_custom_command(OUTPUT ${name}.pb-c.c ${name}.pb-c.h
      COMMAND "${TFOPS_PROTOC}" "--plugin=${TFOPS_PROTOC_GEN_C}" "--proto_path=${folder}"
              "--c_out=${CMAKE_CURRENT_BINARY_DIR}" "${proto}"
      DEPENDS "${proto}" VERBATIM)
    list(APPEND sources ${name}.pb-c.c)
  endforeach()
  add_library(${target} STATIC ${sources})
  target_include_directories(${target} SYSTEM PUBLIC "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${target} PUBLIC deps::protobuf-c)
endfunction()
