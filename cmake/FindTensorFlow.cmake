# Finds TensorFlow's C library. TensorFlow_ROOT may name a conda prefix, an unpacked libtensorflow
# archive, or the folder of the Python package (which holds libtensorflow_cc). In its place,
# TensorFlow_PYTHON may name the Python that has that package.
#
#   TensorFlow::TensorFlow  the C API and the kernels
#   TensorFlow::Framework   libtensorflow_framework alone, for plug-ins

# The package is located, not imported, which would take seconds.
if(TensorFlow_PYTHON)
  # A later run may have another PATH, or start in another folder.
  get_filename_component(TensorFlow_PYTHON_PATH "${TensorFlow_PYTHON}" PROGRAM)
  if(TensorFlow_PYTHON_PATH)
    set(TensorFlow_PYTHON "${TensorFlow_PYTHON_PATH}" CACHE FILEPATH "A Python with tensorflow" FORCE)
  endif()
  execute_process(COMMAND "${TensorFlow_PYTHON}" -c
    "import importlib.util as u; print(u.find_spec('tensorflow').submodule_search_locations[0])"
    OUTPUT_VARIABLE TensorFlow_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT TensorFlow_ROOT)
    message(FATAL_ERROR "'${TensorFlow_PYTHON}' is no Python with the package tensorflow. Activate "
                        "the environment that has it, or name another Python. See docs/engines.md.")
  endif()
endif()

# A root that is given is the only place, so that a slip in it does not find another TensorFlow.
set(TensorFlow_PLACES)
if(TensorFlow_ROOT)
  set(TensorFlow_PLACES PATHS ${TensorFlow_ROOT} PATH_SUFFIXES include lib lib64
                        "lib/${CMAKE_LIBRARY_ARCHITECTURE}" NO_DEFAULT_PATH)
endif()
# What an earlier run found under another root is stale.
if(DEFINED TensorFlow_SEARCHED AND NOT TensorFlow_SEARCHED STREQUAL "${TensorFlow_ROOT}")
  foreach(part INCLUDE_DIR LIBRARY FRAMEWORK_LIBRARY)
    unset(TensorFlow_${part} CACHE)
  endforeach()
endif()
set(TensorFlow_SEARCHED "${TensorFlow_ROOT}" CACHE INTERNAL "")

find_path(TensorFlow_INCLUDE_DIR tensorflow/c/c_api.h ${TensorFlow_PLACES})
find_library(TensorFlow_LIBRARY NAMES tensorflow tensorflow_cc libtensorflow_cc.so.2 NAMES_PER_DIR
             ${TensorFlow_PLACES})
if(TensorFlow_LIBRARY)
  # A Python package may hold only a link, and the library's own dependencies lie beside its target.
  file(REAL_PATH "${TensorFlow_LIBRARY}" TensorFlow_LIBRARY)
endif()
get_filename_component(TensorFlow_LIBRARY_DIR "${TensorFlow_LIBRARY}" DIRECTORY)
find_library(TensorFlow_FRAMEWORK_LIBRARY NAMES tensorflow_framework libtensorflow_framework.so.2
             PATHS "${TensorFlow_LIBRARY_DIR}" NO_DEFAULT_PATH)

include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(TensorFlow
  REQUIRED_VARS TensorFlow_LIBRARY TensorFlow_FRAMEWORK_LIBRARY TensorFlow_INCLUDE_DIR
  REASON_FAILURE_MESSAGE "Pass -DTensorFlow_PYTHON=python3 for the TensorFlow from pip, or \
-DTensorFlow_ROOT=DIR with the folder that holds one. Or run make, which installs TensorFlow.")

if(TensorFlow_FOUND AND NOT TARGET TensorFlow::TensorFlow)
  add_library(TensorFlow::Framework SHARED IMPORTED GLOBAL)
  set_target_properties(TensorFlow::Framework PROPERTIES
    IMPORTED_LOCATION "${TensorFlow_FRAMEWORK_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${TensorFlow_INCLUDE_DIR}")
  add_library(TensorFlow::TensorFlow SHARED IMPORTED GLOBAL)
  set_target_properties(TensorFlow::TensorFlow PROPERTIES
    IMPORTED_LOCATION "${TensorFlow_LIBRARY}"
    INTERFACE_LINK_LIBRARIES TensorFlow::Framework)
endif()
