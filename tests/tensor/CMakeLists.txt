tfops_test(tensor_test)
