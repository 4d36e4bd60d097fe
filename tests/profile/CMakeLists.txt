tfops_test(profile_test SOURCES ../support/process.c)
