/* Long chains and deep nesting, for the walker and the copier. */
#ifndef TESTS_GRAPH_DEEP_H
#define TESTS_GRAPH_DEEP_H

#include "support/support.h"

/* On the small stack, a chain this long leaves 13 bytes for each op. */
enum { LONG_CHAIN = 20000, SMALL_STACK = 256 << 10 };

/* Calls run(argument) on a thread with the small stack. It must not assert. */
void on_a_small_stack(void *(*run)(void *), void *argument);

/* x + one + one and so on, in `length` ops. */
TfoOutput chain_of_sums(TfoScope *scope, TfoOutput x, TfoOutput one, int length);

/* A function of a float scalar, -x, inside callers that only pass it on: `depth` functions in all.
 */
TfoFunction *nested_negation(TfoScope *scope, int depth);

/* Imports the function again(x) = again(x), whose one node is called "call". */
TfoFunction *import_recursive_function(TfoScope *scope);

#endif
