# Makes grown_batch, the library's batch step as a later release might have it: TfoDataBatchOptions
# gains a bool that lies in its tail padding, and a number that lies beyond its end.
set(grown "${CMAKE_CURRENT_BINARY_DIR}/grown")
set(header_path "${PROJECT_SOURCE_DIR}/include/tfops/data_steps.h")
set(source_path "${PROJECT_SOURCE_DIR}/src/data/batch.c")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header_path}" "${source_path}")

function(replace_in variable old new)
  string(FIND "${${variable}}" "${old}" found)
  if(found EQUAL -1)
    message(FATAL_ERROR "grow_options.cmake: the ${variable} no longer has '${old}'")
  endif()
  string(REPLACE "${old}" "${new}" text "${${variable}}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

file(READ "${header_path}" header)
replace_in(header "} TFO_NAMED_ TfoDataBatchOptions;" "bool doubled; int64_t extra; } TFO_NAMED_ TfoDataBatchOptions;")
replace_in(header "TFO_DATA_BATCH_FIELDS_ (.field_count = 2,"
           "TFO_DATA_BATCH_FIELDS_ (.field_count = 4, .doubled = true, .extra = 1,")
file(CONFIGURE OUTPUT "${grown}/tfops/data_steps.h" CONTENT "@header@" @ONLY)

file(READ "${source_path}" source)
replace_in(source "OPTION(drop_remainder));\n\nstatic TfoData *batch("
           "OPTION(drop_remainder), OPTION(doubled), OPTION(extra));\nstatic TfoData *batch(")
replace_in(source "return data_batch(s, in, size,"
           "size.number = size.number * (1 + o.doubled) + o.extra; return data_batch(s, in, size,")
file(CONFIGURE OUTPUT "${grown}/batch.c" CONTENT "@source@" @ONLY)

add_library(grown_batch OBJECT "${grown}/batch.c")
target_include_directories(grown_batch BEFORE PRIVATE "${grown}")
target_link_libraries(grown_batch PRIVATE tfops_static)
