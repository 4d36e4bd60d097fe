tfops_test(model_commands_test SOURCES ../model/sample.c)
add_dependencies(cli_model_commands_test tfops_cli)

tfops_test(op_commands_test SOURCES ../support/process.c LIBRARIES deps::jansson)
add_dependencies(cli_op_commands_test tfops_cli engine_scale_ops)

tfops_test(in_process_test SOURCES ../model/sample.c LIBRARIES tfops_commands)
