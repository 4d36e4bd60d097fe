# tfops_add_model(target model [NAME name] [options of `tfops compile`...] [DEPENDS targets...])
#
# Compiles a model to C when it has changed, and builds that into the target: docs/shipping.md.
cmake_policy(VERSION 3.24)
include("${CMAKE_CURRENT_LIST_DIR}/Arguments.cmake")

function(tfops_add_model target model)
  set(switches HALF SEPARATE_WEIGHTS CHECK)
  set(singles NAME SIGNATURE BATCH CHECKPOINT)
  set(lists SHAPE INPUT OUTPUT TAG LIBRARY)
  cmake_parse_arguments(PARSE_ARGV 2 arg "${switches}" "${singles}" "${lists};DEPENDS")
  _tfops_check_arguments(tfops_add_model "${target}")
  if(NOT CMAKE_C_COMPILER_LOADED)
    message(FATAL_ERROR "tfops_add_model: a compiled model is C; add C to the project's languages")
  endif()
  if(NOT DEFINED arg_NAME)
    set(arg_NAME net)
  endif()
  set(step ${target}_${arg_NAME}_model)
  if(NOT arg_NAME MATCHES "^[A-Za-z][A-Za-z0-9_]*$")
    message(FATAL_ERROR "tfops_add_model: NAME must be a name in C, not '${arg_NAME}'")
  elseif(TARGET ${step})
    message(FATAL_ERROR "tfops_add_model: ${target} has a model '${arg_NAME}'; give another NAME")
  endif()
  foreach(variable model arg_CHECKPOINT arg_LIBRARY)
    _tfops_resolve_paths(${variable})
  endforeach()
  _tfops_command_options(options "${switches}" "${singles};${lists}")

  set(folder "${CMAKE_CURRENT_BINARY_DIR}/${target}_models")
  set(stem "${folder}/${arg_NAME}")
  set(watched "${model}" ${arg_CHECKPOINT} ${arg_LIBRARY})
  add_custom_target(${step}_watch BYPRODUCTS "${stem}.fingerprint"
    COMMAND "${CMAKE_COMMAND}" "-DPATHS=${watched}" "-DOUTPUT=${stem}.fingerprint"
            -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/WatchModel.cmake"
    DEPENDS ${arg_DEPENDS} COMMENT "Looking for changes in ${model}" VERBATIM)

  set(weights)
  if(arg_SEPARATE_WEIGHTS)
    set(weights "${stem}.weights")
    add_custom_command(TARGET ${target} POST_BUILD
      COMMAND "${CMAKE_COMMAND}" -E copy "${weights}" "$<TARGET_FILE_DIR:${target}>" VERBATIM)
    set_property(TARGET ${target} APPEND PROPERTY _TFOPS_WEIGHTS "${weights}")
  endif()
  add_custom_command(OUTPUT "${stem}.c" "${stem}.h" ${weights}
    COMMAND "${CMAKE_COMMAND}" -E env "CC=${CMAKE_C_COMPILER}" $<TARGET_FILE:tfops::command>
            compile "${model}" "--output-dir=${folder}" ${options}
    DEPENDS "${stem}.fingerprint" tfops::command COMMENT "Compiling ${model} to C" VERBATIM)
  add_custom_target(${step} DEPENDS "${stem}.c")
  add_dependencies(${step} ${step}_watch)
  add_dependencies(${target} ${step})
  _tfops_build_model(${target} "${stem}.c")
endfunction()

# The command's options for the keywords that were given: SEPARATE_WEIGHTS is --separate-weights.
function(_tfops_command_options result switches valued)
  set(options)
  foreach(keyword IN LISTS switches valued)
    string(TOLOWER "--${keyword}" option)
    string(REPLACE _ - option ${option})
    if(keyword IN_LIST valued)
      list(TRANSFORM arg_${keyword} PREPEND "${option}=" OUTPUT_VARIABLE given)
      list(APPEND options ${given})
    elseif(arg_${keyword})
      list(APPEND options ${option})
    endif()
  endforeach()
  set(${result} "${options}" PARENT_SCOPE)
endfunction()

function(_tfops_build_model target source)
  get_filename_component(folder "${source}" DIRECTORY)
  # The kernels are many times slower without optimization, so they get it in every build type.
  set_source_files_properties("${source}" TARGET_DIRECTORY ${target}
                              PROPERTIES GENERATED ON COMPILE_OPTIONS -O2 SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${source}")
  target_compile_features(${target} PRIVATE c_std_11)
  target_include_directories(${target} PUBLIC "$<BUILD_INTERFACE:${folder}>")
  # target_link_libraries would have to match the form, plain or keyword, of the project's own calls.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES m)
  set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES m)
endfunction()
