foreach(name gather map pool reduce)
  tfops_test(${name}_test LIBRARIES tfops_native)
endforeach()
