# Run as a script at each build. Rewrites OUTPUT only if a model's files have changed. PATHS holds the
# model, and any checkpoint and op libraries.
cmake_minimum_required(VERSION 3.24)
include("${CMAKE_CURRENT_LIST_DIR}/Fingerprint.cmake")

set(files)
foreach(path IN LISTS PATHS)
  # A model that is given by its file keeps its weights beside that file.
  string(REGEX REPLACE "/saved_model\\.pb(txt)?$|\\.(meta|index)$" "" stem "${path}")
  string(REGEX REPLACE "[][*?]" "[\\0]" stem "${stem}")
  file(GLOB found "${stem}" "${stem}.meta" "${stem}.index" "${stem}.data-*")
  if(NOT found)
    message(FATAL_ERROR "tfops_add_model: ${path} does not exist. If the build makes it, name the "
                        "target that does so after DEPENDS.")
  endif()
  list(APPEND files ${found})
endforeach()
tfops_fingerprint(fingerprint ${files})
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT "${fingerprint}\n")
