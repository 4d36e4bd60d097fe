# These tests compile with flags of their own, so a sanitized build would only repeat them.
if(TFOPS_SANITIZE)
  return()
endif()

foreach(compiler gcc clang g++ clang++)
  add_test(NAME headers/${compiler} COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/compile.sh" ${compiler}
           "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}" "${TensorFlow_INCLUDE_DIR}")
  set_tests_properties(headers/${compiler} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
endforeach()

# compile.sh builds and runs this itself; the target is for tools that read compile commands.
add_library(headers_macros OBJECT EXCLUDE_FROM_ALL macros.c)
target_link_libraries(headers_macros PRIVATE tfops_headers)
