file(GLOB case_tables CONFIGURE_DEPENDS *_cases.c)
add_library(grad_cases STATIC cases.c notation.c trial.c ${case_tables})
target_compile_options(grad_cases PRIVATE -O0 PUBLIC -Wno-missing-field-initializers)
target_link_libraries(grad_cases PUBLIC tfops_static tfops_test_support)

tfops_test(cases_test INTERNAL LIBRARIES grad_cases)
add_test(NAME grad/cases_test_onednn COMMAND grad_cases_test --onednn)
get_test_property(grad/cases_test ENVIRONMENT environment)
set_tests_properties(grad/cases_test PROPERTIES ENVIRONMENT "${environment};TF_ENABLE_ONEDNN_OPTS=0")
set_tests_properties(grad/cases_test_onednn PROPERTIES ENVIRONMENT
                     "${environment};TF_ENABLE_ONEDNN_OPTS=1")
tfops_test_program(cases_driver INTERNAL LIBRARIES grad_cases)
tfops_test(coverage_test INTERNAL LIBRARIES grad_cases)
tfops_test(rules_test)
