/* What all C tests share. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka.h needs the four headers above. */
#include <cmocka.h>
#include <tfops/tfops.h>

#define WHERE __FILE__, __LINE__

/* Each frees the error, or takes it off the scope. `text` is a part of the message. */
#define assert_ok(...) check_error(__VA_ARGS__, TFO_OK, "", WHERE)
#define assert_fails(error, code, text) check_error(error, code, text, WHERE)
#define assert_scope_ok(scope) assert_ok(tfo_scope_take_error(scope))
#define assert_scope_fails(scope, code, text) assert_fails(tfo_scope_take_error(scope), code, text)
void check_error(TfoError *error, TfoCode code, const char *text, const char *file, int line);

/* Computes a value, in a session of its own or from an eager scope. */
TfoError *try_evaluate(TfoScope *scope, TfoOutput output, TfoTensor **value);
#define evaluate(scope, output) evaluate_at(scope, output, WHERE)
TfoTensor *evaluate_at(TfoScope *scope, TfoOutput output, const char *file, int line);

/* Compares a tensor with what tfo_tensor_print would write, less the newline, and frees it:
 * assert_tensor(evaluate(s, y), "float[2] [1, 2.5]"). */
#define assert_tensor(tensor, text) check_tensor(tensor, text, WHERE)
#define assert_value(scope, output, text) assert_tensor(evaluate(scope, output), text)
void check_tensor(TfoTensor *tensor, const char *text, const char *file, int line);

/* An element of a float, double, int32, int64 or bool tensor. */
double element(const TfoTensor *tensor, size_t index);

/* Each test gets a fresh root in *state, which must end without an error. */
#define graph_test(name) cmocka_unit_test_setup_teardown(name, set_up_graph, tear_down_scope)
#define eager_test(name) \
  { #name " (eager)", name, set_up_eager, tear_down_scope, NULL }
#define both_modes_test(name) graph_test(name), eager_test(name)
int set_up_graph(void **state);
int set_up_eager(void **state);
int tear_down_scope(void **state);

/* A path under a folder that is removed when the program ends, and the text lasts until then. */
const char *scratch_path(const char *format, ...) __attribute__((format(printf, 1, 2)));
void write_file(const char *path, const void *data, size_t size);

/* The bytes that malloc has handed out and not got back, in the whole process. */
size_t heap_in_use(void);

/* SplitMix64: the next number of a seeded sequence. */
uint64_t next_random(uint64_t *state);

#endif
