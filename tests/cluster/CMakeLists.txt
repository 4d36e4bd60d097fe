tfops_test(misuse_test SOURCES ../support/process.c)
tfops_test(allocation_test STARVED SOURCES ../support/process.c)

tfops_test(training_test SOURCES ../support/process.c ../trainer/models.c)
add_dependencies(cluster_training_test tfops_cli)

if(TFOPS_BUILD_EXAMPLES)
  tfops_test(cluster_test SOURCES ../support/process.c)
  add_dependencies(cluster_cluster_test tfops_cli parameter_server engine_scale_ops)
endif()
