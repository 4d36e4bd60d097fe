tfops_test(file_test SOURCES file_fuzz.c LIBRARIES deps::zip)
tfops_test(load_test STARVED SOURCES axes_fuzz.c)
tfops_test_program(driver)

if(TFOPS_SANITIZE MATCHES fuzzer-no-link)
  tfops_test_program(file_fuzz LIBRARIES -fsanitize=fuzzer)
  # libFuzzer links the system's C++ runtime, which may be older than the one that the engine loads.
  tfops_test_program(axes_fuzz INTERNAL LIBRARIES -fsanitize=fuzzer -Wl,--allow-shlib-undefined)
endif()
