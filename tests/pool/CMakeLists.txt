tfops_test(pool_test LIBRARIES tfops_pool)
