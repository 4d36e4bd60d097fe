add_library(lowering_random STATIC random_graph.c arithmetic_moves.c layer_moves.c layout_moves.c)
target_compile_options(lowering_random PRIVATE -O0)
target_link_libraries(lowering_random PUBLIC tfops_test_support)

tfops_test(random_test INTERNAL SOURCES lowered.c LIBRARIES lowering_random native_trial)
tfops_test(plan_test INTERNAL SOURCES lowered.c LIBRARIES lowering_random)
tfops_test(allocation_test STARVED SOURCES lowered.c LIBRARIES lowering_random)

tfops_test(random_model_test LIBRARIES lowering_random tfops_native ${CMAKE_DL_LIBS})
set(compiler "${CMAKE_C_COMPILER} -std=c11 -O1 -shared -fPIC")
if(TFOPS_SANITIZE)
  string(APPEND compiler " -fsanitize=${TFOPS_SANITIZE} -fno-sanitize-recover=all")
endif()
target_compile_definitions(lowering_random_model_test PRIVATE "COMPILER=\"${compiler}\"")
