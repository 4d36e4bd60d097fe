tfops_dependency(cmocka cmocka.h)

add_library(tfops_test_support STATIC support/support.c)
target_include_directories(tfops_test_support PUBLIC .)
target_link_libraries(tfops_test_support PUBLIC tfops_headers deps::cmocka Threads::Threads m)

add_library(tfops_test_no_grappler OBJECT EXCLUDE_FROM_ALL support/no_grappler.c)
target_link_libraries(tfops_test_no_grappler PUBLIC ${CMAKE_DL_LIBS})

# Makes the program <folder>_<name> from <name>.c and SOURCES. It links the shared library, or with
# INTERNAL the static one, whose private headers it may include. STARVED adds support/starve.h.
function(tfops_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "INTERNAL;STARVED" "" "SOURCES;LIBRARIES")
  get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  set(target ${folder}_${name})
  add_executable(${target} ${name}.c ${arg_SOURCES})
  if(arg_STARVED)
    set(arg_INTERNAL ON)
    target_sources(${target} PRIVATE "${PROJECT_SOURCE_DIR}/tests/support/starve.c")
    target_link_options(${target} PRIVATE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc)
  endif()
  if(TFOPS_SANITIZE MATCHES address)
    target_link_libraries(${target} PRIVATE tfops_test_no_grappler)
  endif()
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  target_compile_options(${target} PRIVATE -O0)
  target_compile_definitions(${target} PRIVATE "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\""
                             "BUILD_DIR=\"${PROJECT_BINARY_DIR}\"")
  target_link_libraries(${target} PRIVATE tfops_test_support
                        $<IF:$<BOOL:${arg_INTERNAL}>,tfops_static,tfops> ${arg_LIBRARIES})
endfunction()

# These start first, so that none is left to run alone at the end.
set(tfops_long_tests snapshot/fault_test grad/cases_test snapshot/step_test grad/programs_test)

# The same, run by CTest as <folder>/<name>.
function(tfops_test name)
  tfops_test_program(${ARGV})
  get_filename_component(folder "${CMAKE_CURRENT_SOURCE_DIR}" NAME)
  add_test(NAME ${folder}/${name} COMMAND ${folder}_${name})
  set_tests_properties(${folder}/${name} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT
    "TF_CPP_MIN_LOG_LEVEL=2;LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/support/leaks.txt")
  if(${folder}/${name} IN_LIST tfops_long_tests)
    set_tests_properties(${folder}/${name} PROPERTIES COST 100)
  endif()
endfunction()

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list ${lists})
  get_filename_component(folder "${list}" DIRECTORY)
  add_subdirectory("${folder}")
endforeach()
