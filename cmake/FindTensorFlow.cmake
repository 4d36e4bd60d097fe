# Finds TensorFlow's C library. TensorFlow_ROOT may name a conda prefix, an unpacked libtensorflow
# archive, or the folder of the Python package (which holds libtensorflow_cc).
#
#   TensorFlow::TensorFlow  the C API and the kernels
#   TensorFlow::Framework   libtensorflow_framework alone, for plug-ins

find_path(TensorFlow_INCLUDE_DIR tensorflow/c/c_api.h)
find_library(TensorFlow_LIBRARY NAMES tensorflow tensorflow_cc libtensorflow_cc.so.2 NAMES_PER_DIR)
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
  REASON_FAILURE_MESSAGE "Pass -DTensorFlow_ROOT=DIR, or run make, which installs TensorFlow.")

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
