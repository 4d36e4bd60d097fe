tfops_test(generator_test LIBRARIES tfops_registry tfops_builtin TensorFlow::TensorFlow
           ${CMAKE_DL_LIBS})
