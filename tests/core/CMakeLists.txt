foreach(name tensor constant scope build op function graph session eager memory)
  tfops_test(${name}_test)
endforeach()
tfops_test(engine_test LIBRARIES tfops::engine)
