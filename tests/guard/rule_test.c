/* How rules are judged: when built, when run, in bodies and in imported graphs. */
#include <fnmatch.h>
#include <jansson.h>

#include "../model/frozen_pair.h"
#include "exec/route.h"
#include "graph/function.h"
#include "graph/op.h"
#include "guard/rule.h"
#include "support/support.h"

#define INTS(...) tfo_i32s(s, TFO_INTS(__VA_ARGS__))
#define STEPS_OF_ONE TFO_INTS(1, 1, 1, 1)

static TfoOutput matrix(TfoScope *s) {
  return tfo_constant(s, TFO_FLOAT, TFO_SHAPE(1, 2), (float[]){1, 2});
}

static int count_ops(const TfoScope *s) {
  int count = 0;
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(s, op));) count++;
  return count;
}

/* Runs `y` on a `perm` of two axes, and frees the result. */
static TfoError *run_on(TfoScope *s, TfoOutput perm, int32_t first, TfoOutput y) {
  TfoSession *session;
  TfoTensor *fed, *result = NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_tensor_new(TFO_INT32, TFO_SHAPE(2), ((int32_t[]){first, 0}), &fed));
  TfoError *error =
      tfo_session_run(session, TFO_FEEDS({perm, fed}), TFO_OUTPUTS(y), TFO_NO_OPS, &result);
  if (!error) assert_int_equal(tfo_tensor_shape(result).dims[0], 2);
  tfo_tensor_free(result);
  tfo_tensor_free(fed);
  tfo_session_free(session);
  return error;
}

static void assert_guarded_and_light(TfoScope *s, TfoOutput perm, TfoOutput y) {
  assert_ok(run_on(s, perm, 1, y));
  assert_fails(run_on(s, perm, -1, y), TFO_INVALID_ARGUMENT,
               "[Transpose: input `perm` holds] [-1] [but the least is 0]");
  assert_false(op_needs_write(y.op));
  TfoSession *session;
  Route route;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(route_lightest(session, TFO_OUTPUTS(perm), TFO_OUTPUTS(y), TFO_NO_OPS, &route, NULL));
  assert_int_equal(route, ROUTE_LIGHT);
  tfo_session_free(session);
}

static void transpose_body(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_transpose(s, matrix(s), args.data[0])));
}

static void a_check_is_no_write_in_a_graph_a_body_or_an_import(void **state) {
  TfoScope *s = *state;
  TfoOutput perm = tfo_placeholder(s, TFO_INT32, .name = "perm");
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_INT32, TFO_SHAPE(2)}), transpose_body, NULL);
  TfoOutput called =
      tfo_identity(s, tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(perm)), 0), .name = "called");
  assert_guarded_and_light(s, perm, tfo_transpose(s, matrix(s), perm, .name = "plain"));
  assert_guarded_and_light(s, perm, called);

  TfoBytes saved;
  TfoScope *again = tfo_scope_new();
  assert_ok(tfo_graph_save_bytes(s, &saved));
  assert_ok(tfo_graph_load_bytes(again, saved));
  assert_guarded_and_light(again, tfo_scope_find(again, "perm"), tfo_scope_find(again, "plain"));
  assert_guarded_and_light(again, tfo_scope_find(again, "perm"), tfo_scope_find(again, "called"));
  tfo_scope_free(again);
  tfo_bytes_free(&saved);
}

static void a_check_works_in_a_frame(void **state) {
  TfoScope *s = *state;
  TfoOutput perm = tfo_placeholder(s, TFO_INT32);
  TfoOutput inside = tfo_transpose(s, tfo_enter(s, matrix(s), "loop"), tfo_enter(s, perm, "loop"));
  TfoOutput y = tfo_exit(s, inside);
  assert_ok(run_on(s, perm, 1, y));
  assert_fails(run_on(s, perm, -1, y), TFO_INVALID_ARGUMENT, "but the least is 0");
}

static void an_open_batch_size_costs_a_convolution_no_op(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1, 4, 4, 1));
  TfoOutput filter = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(2, 2, 1, 1));
  TfoOutput y = tfo_conv2d(s, x, filter, STEPS_OF_ONE, "SAME");
  tfo_conv2d_backprop_input(s, tfo_shape(s, x), filter, y, STEPS_OF_ONE, "SAME");
  assert_int_equal(count_ops(s), 5);
}

static void convolution_body(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  TfoOutput filter = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(1, 1, 1, 1), (float[]){3});
  TfoOutput y = tfo_conv2d(s, args.data[0], filter, STEPS_OF_ONE, "SAME");
  assert_int_equal(op_control_count(y.op), 1);
  tfo_function_return(s, TFO_OUTPUTS(y));
}

static TfoFunction *checked_convolution(TfoScope *s) {
  return tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_UNKNOWN_SHAPE}), convolution_body, NULL);
}

static void a_check_does_not_stop_freezing(void **state) {
  TfoScope *s = *state;
  TfoOutput x = rows(s), images = tfo_reshape(s, x, INTS(-1, WIDTH, 1, 1));
  TfoOutputs y = tfo_function_call(s, checked_convolution(s), TFO_OUTPUTS(images));
  Pair pair = pair_of(s, x, tfo_at(y, 0), NULL);
  assert_plan(pair, "plan from float[1,20] to float[1,20,1,1]", "on the engine");
  assert_same_rows(pair, 3);
  pair_free(pair);
}

static void a_check_does_not_stop_xla(void **state) {
  TfoScope *s = *state;
  TfoOutput images = tfo_reshape(s, matrix(s), INTS(1, 1, 2, 1));
  TfoOutputs y = tfo_function_call_xla(s, checked_convolution(s), TFO_OUTPUTS(images));
  TfoTensor *value = NULL;
  assert_ok(try_evaluate(s, tfo_at(y, 0), &value));
  assert_memory_equal(tfo_tensor_data(value), ((float[]){3, 6}), 2 * sizeof(float));
  tfo_tensor_free(value);
}

static void checks_go_on_the_cpu_of_the_task_and_take_no_names(void **state) {
  TfoScope *s = *state;
  TfoOutput x = matrix(s), perm = tfo_placeholder(s, TFO_INT32);
  TfoScope *placed = tfo_scope_with_device(s, "/job:worker/task:1/device:GPU:2");
  TfoOp *y = tfo_transpose(tfo_scope_with_op_name(placed, "y"), x, perm).op;
  assert_string_equal(tfo_op_name(y), "y");
  assert_ptr_not_equal(tfo_scope_next_op(s, perm.op), y);
  for (TfoOp *op = perm.op; (op = tfo_scope_next_op(s, op)) != y;)
    assert_string_equal(tfo_op_device(op), "/job:worker/task:1/device:CPU:0");
}

static void assert_import_fails(TfoScope *s, const char *text) {
  TfoBytes saved;
  TfoScope *again = tfo_scope_new();
  assert_ok(tfo_graph_save_bytes(s, &saved));
  assert_fails(tfo_graph_load_bytes(again, saved), TFO_INVALID_ARGUMENT, text);
  tfo_scope_free(again);
  tfo_bytes_free(&saved);
}

static void an_import_is_held_to_what_is_known(void **state) {
  TfoScope *s = *state, *bare = scope_unguarded(s);
  tfo_nearest_neighbors(bare, matrix(s), matrix(s), tfo_i64(s, -1), .name = "near");
  assert_import_fails(s, "near (NearestNeighbors): input 'k' holds -1, but the least is 0");
  tfo_random_index_shuffle(bare, tfo_i32(s, 0), INTS(1, 2, 3), tfo_i32(s, 5), .rounds = 0);
  assert_import_fails(s, "attr 'rounds' holds 0, but the least is 2");
}

static void every_rule_fits_some_op(void **state) {
  (void)state;
  json_t *types = json_array();
  FILE *manifest = fopen(SOURCE_DIR "/ops/manifest.jsonl", "r");
  for (json_t *op; (op = json_loadf(manifest, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(op))
    json_array_append(types, json_object_get(op, "op"));
  fclose(manifest);
  for (const RuleRow *const *table = guard_rule_tables; *table; table++)
    for (const RuleRow *row = *table; row->types; row++)
      for (const Rule *rule = row->rules; rule->holds; rule++) {
        bool fits = false;
        for (size_t i = 0; !fits && i < json_array_size(types); i++) {
          const char *type = json_string_value(json_array_get(types, i));
          const OpDef *def = NULL;
          if (fnmatch(row->types, type, FNM_EXTMATCH) == 0) tfo_error_free(def_find(type, &def));
          fits = def && rule_fits(rule, def);
        }
        if (!fits) fail_msg("%s: rule %td names what no op has", row->types, rule - row->rules);
      }
  json_decref(types);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_check_is_no_write_in_a_graph_a_body_or_an_import),
      graph_test(a_check_works_in_a_frame),
      graph_test(an_open_batch_size_costs_a_convolution_no_op),
      graph_test(a_check_does_not_stop_freezing),
      graph_test(a_check_does_not_stop_xla),
      graph_test(checks_go_on_the_cpu_of_the_task_and_take_no_names),
      graph_test(an_import_is_held_to_what_is_known),
      cmocka_unit_test(every_rule_fits_some_op),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
