foreach(name gather map pool reduce)
  tfops_test(${name}_test LIBRARIES native_trial)
endforeach()

# The kernels alone, without TensorFlow. Their references are slow unless they are optimised.
add_library(native_trial STATIC trial.c wide_set.c)
target_compile_options(native_trial PUBLIC -O1 PRIVATE -Wno-psabi)
target_link_libraries(native_trial PUBLIC tfops_native deps::cmocka)

foreach(name convolution_test math_test matrix_test row_test run_test)
  add_executable(native_${name} ${name}.c)
  set_target_properties(native_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(native_${name} PRIVATE native_trial)
  add_test(NAME native/${name} COMMAND native_${name})
endforeach()
