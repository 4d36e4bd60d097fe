tfops_test(xla_test)
