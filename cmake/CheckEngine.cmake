# Stops at an engine that tfops does not know. tfops relies on parts of the engine that no header
# promises, so engine_probe.c looks for them in the library that was found. See docs/engines.md.
#
#   TFOPS_ENGINE_SERIES  the versions that this build runs on, as text

option(TFOPS_ALLOW_UNKNOWN_ENGINE "Build on a version of TensorFlow that is not known to work" OFF)

# Sets `version` to the engine's, and `faults` to a line for each thing that tfops misses in it.
function(tfops_probe_engine version faults)
  set(folder "${PROJECT_BINARY_DIR}/engine_probe")
  try_compile(TFOPS_ENGINE_PROBE_BUILT "${folder}"
    SOURCES "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/engine_probe.c"
            "${PROJECT_SOURCE_DIR}/src/engine/imports.c"
            "${PROJECT_SOURCE_DIR}/src/engine/letter_case.c"
    CMAKE_FLAGS "-DINCLUDE_DIRECTORIES=${PROJECT_SOURCE_DIR}/src;${TensorFlow_INCLUDE_DIR}"
    COMPILE_DEFINITIONS -D_GNU_SOURCE LINK_LIBRARIES ${CMAKE_DL_LIBS}
    COPY_FILE "${folder}/probe" OUTPUT_VARIABLE log)
  if(NOT TFOPS_ENGINE_PROBE_BUILT)
    message(FATAL_ERROR "The check of TensorFlow does not compile:\n${log}")
  endif()
  execute_process(COMMAND ${CMAKE_CROSSCOMPILING_EMULATOR} "${folder}/probe" "${TensorFlow_LIBRARY}"
                  RESULT_VARIABLE status OUTPUT_VARIABLE report ERROR_VARIABLE log)
  if(NOT report MATCHES "^([0-9]+\\.[0-9]+[^\n]*)\n(.*)")
    message(FATAL_ERROR "${TensorFlow_LIBRARY} does not load as TensorFlow on this machine "
                        "(${status}):\n ${log}")
  endif()
  set(${version} "${CMAKE_MATCH_1}" PARENT_SCOPE)
  set(lines "${CMAKE_MATCH_2}")
  if(NOT status EQUAL 0)
    string(APPEND lines "it crashes when its C++ functions are called (${status})\n")
  endif()
  set(${faults} "${lines}" PARENT_SCOPE)
endfunction()

function(tfops_check_engine)
  set(known 2.18 2.19 2.21)
  list(JOIN known ", " known_text)
  set(TFOPS_ENGINE_SERIES "${known_text}" PARENT_SCOPE)
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    message(STATUS "TensorFlow cannot run here, so its version is checked when a program runs")
    return()
  endif()

  # An upgrade in place is checked at the next build.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${TensorFlow_LIBRARY}")
  file(TIMESTAMP "${TensorFlow_LIBRARY}" changed "%s.%f" UTC)
  if(NOT TFOPS_ENGINE_PROBED STREQUAL "${TensorFlow_LIBRARY} ${changed}")
    tfops_probe_engine(version faults)
    if(faults)
      string(REPLACE "\n" "\n " faults " ${faults}")
      message(FATAL_ERROR "tfops cannot run on TensorFlow ${version} (${TensorFlow_LIBRARY}):\n"
                          "${faults}\nIt runs on TensorFlow ${known_text}. See docs/engines.md.")
    endif()
    message(STATUS "TensorFlow ${version} has the C++ functions that tfops uses")
    set(TFOPS_ENGINE_VERSION "${version}" CACHE INTERNAL "")
    set(TFOPS_ENGINE_PROBED "${TensorFlow_LIBRARY} ${changed}" CACHE INTERNAL "")
  endif()

  string(REGEX MATCH "^[0-9]+\\.[0-9]+" series "${TFOPS_ENGINE_VERSION}")
  if(series IN_LIST known)
    return()
  elseif(NOT TFOPS_ALLOW_UNKNOWN_ENGINE)
    list(GET known -1 newest)
    message(FATAL_ERROR
      "tfops does not know TensorFlow ${TFOPS_ENGINE_VERSION} (${TensorFlow_LIBRARY}). It runs on "
      "TensorFlow ${known_text}. Install one of those, as with: pip install 'tensorflow==${newest}.*'\n"
      "This engine does have the C++ functions that tfops uses. To build on it all the same, pass "
      "-DTFOPS_ALLOW_UNKNOWN_ENGINE=ON to CMake, and run the tests. See docs/engines.md.")
  endif()
  message(WARNING "tfops was not tested on TensorFlow ${TFOPS_ENGINE_VERSION}. Run the tests.")
  set(TFOPS_ENGINE_SERIES "${known_text}, ${series}" PARENT_SCOPE)
endfunction()

tfops_check_engine()
