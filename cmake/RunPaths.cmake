# What a program that links tfops gets on its run path: docs/linking.md. The engine's folder is never
# there, since it may hold another zlib, SQLite and so on than the system's.

set(TFOPS_OWN_DIR "${PROJECT_BINARY_DIR}/lib/tfops")
file(RELATIVE_PATH TFOPS_LIBDIR_FROM_BINDIR
     "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")

# A process has one library of each name, so all of it has to load the newer ones, which takes the
# older, inherited kind of run path. The linker must not hold the system's against the engine.
set(TFOPS_LINK_FLAGS -Wl,--disable-new-dtags -Wl,--allow-shlib-undefined)

file(MAKE_DIRECTORY "${TFOPS_OWN_DIR}/newer")
foreach(name libstdc++.so.6 libgcc_s.so.1 libssl.so.3 libcrypto.so.3)
  file(REMOVE "${TFOPS_OWN_DIR}/newer/${name}")
  if(EXISTS "${TensorFlow_LIBRARY_DIR}/${name}")
    file(CREATE_LINK "${TensorFlow_LIBRARY_DIR}/${name}" "${TFOPS_OWN_DIR}/newer/${name}" SYMBOLIC)
  endif()
endforeach()

target_link_options(tfops INTERFACE ${TFOPS_LINK_FLAGS})
# CMake puts this on the run path in the build tree, and takes it off when it installs a program.
target_link_directories(tfops INTERFACE "${TFOPS_OWN_DIR}/newer")
# For a program that is installed together with tfops. The flags are in a file, because CMake 3 garbles
# a dollar sign in a link option.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(installed "$ORIGIN/${TFOPS_LIBDIR_FROM_BINDIR}/tfops")
  file(WRITE "${PROJECT_BINARY_DIR}/run_path.txt" "-rpath ${installed} -rpath ${installed}/newer\n")
  target_link_options(tfops INTERFACE "-Wl,@${PROJECT_BINARY_DIR}/run_path.txt")
endif()

# A program that linked the engine itself would need the engine's folder to find it. So the linker
# is shown libtfops_engine.so, which has only the names of the C API. What the program then loads is
# libtfops_engine.so.1, which has only the engine as a dependency, and knows where that is.
add_custom_command(OUTPUT engine_names.c
  COMMAND sh "${CMAKE_CURRENT_LIST_DIR}/engine_names.sh" "${CMAKE_NM}" engine_names.c
          "${TensorFlow_LIBRARY}" "${TensorFlow_FRAMEWORK_LIBRARY}"
  DEPENDS "${CMAKE_CURRENT_LIST_DIR}/engine_names.sh" "${TensorFlow_LIBRARY}" VERBATIM)
add_library(tfops_engine_names MODULE "${PROJECT_BINARY_DIR}/engine_names.c")
target_link_options(tfops_engine_names PRIVATE LINKER:-soname,libtfops_engine.so.1)
set_target_properties(tfops_engine_names PROPERTIES C_VISIBILITY_PRESET default)

file(CONFIGURE OUTPUT engine_loader.c CONTENT "typedef int nothing;\n")
add_library(tfops_engine_loader SHARED "${PROJECT_BINARY_DIR}/engine_loader.c")
target_link_options(tfops_engine_loader PRIVATE LINKER:--no-as-needed)
target_link_libraries(tfops_engine_loader PRIVATE TensorFlow::TensorFlow)
set_target_properties(tfops_engine_loader PROPERTIES SUFFIX .so.1)

set_target_properties(tfops_engine_names tfops_engine_loader PROPERTIES
                      OUTPUT_NAME tfops_engine LIBRARY_OUTPUT_DIRECTORY "${TFOPS_OWN_DIR}")
add_dependencies(product tfops_engine_names tfops_engine_loader)

add_library(tfops_engine INTERFACE)
add_library(tfops::engine ALIAS tfops_engine)
target_link_libraries(tfops_engine INTERFACE tfops $<TARGET_FILE:tfops_engine_names>)
target_compile_options(tfops_engine INTERFACE "-idirafter${TensorFlow_INCLUDE_DIR}")
add_dependencies(tfops_engine tfops_engine_names tfops_engine_loader)
