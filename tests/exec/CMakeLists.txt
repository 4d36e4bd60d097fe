tfops_test(session_test)
tfops_test(call_test INTERNAL)
tfops_test(route_test)
