# Programs built here without a sanitizer cannot load a library that has one.
if(TFOPS_SANITIZE)
  return()
endif()

add_test(NAME package/install COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/install.sh"
         "${CMAKE_COMMAND}" "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}"
         "${TensorFlow_LIBRARY_DIR}")
list(JOIN TFOPS_LINK_FLAGS " " link_flags)
add_test(NAME package/samples COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/samples.sh"
         "${CMAKE_C_COMPILER}" "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}"
         "${link_flags}")
add_test(NAME package/symbols COMMAND sh "${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh"
         "$<TARGET_FILE:tfops>" "${CMAKE_CURRENT_SOURCE_DIR}/symbols.txt"
         "${PROJECT_SOURCE_DIR}/include" "${PROJECT_BINARY_DIR}/include")
