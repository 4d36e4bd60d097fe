/* Lets one test serve graphs and eager scopes, where a session is NULL and ops have run already. */
#ifndef TESTS_TRAIN_RUNNER_H
#define TESTS_TRAIN_RUNNER_H

#include "support/support.h"

/* The root's session, made on first use, with every variable initialised; NULL if it is eager. */
TfoSession *session_of(TfoScope *root);

/* Frees the root, and its session if it has one. */
void root_free(TfoScope *root);

void run_op(TfoScope *root, TfoOp *op);
TfoTensor *value_of(TfoScope *root, TfoOutput output);
TfoTensor *variable_value(TfoScope *root, TfoOutput variable);
#define assert_variable(root, variable, text) assert_tensor(variable_value(root, variable), text)

/* Compares each element, and frees the tensor. */
void assert_near(TfoTensor *tensor, const double *expected, size_t count, double tolerance);

/* The sum of all elements. */
TfoOutput total(TfoScope *scope, TfoOutput x);

/* The names in a folder, sorted and joined by spaces. The text lasts until the next call. */
const char *folder_listing(const char *folder);

int tear_down_root(void **state);
#define graph_case(name) cmocka_unit_test_setup_teardown(name, set_up_graph, tear_down_root)
#define both_cases(name) graph_case(name), eager_test(name)

#endif
