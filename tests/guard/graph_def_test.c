/* Imported nodes pass no builder, so a damaged constant or an endless call is refused as the graph
 * loads. */
#include <string.h>

#include "graph/call_depth.h"
#include "graph/deep.h"

static void return_constant(TfoScope *s, TfoOutputs args, void *user) {
  (void)args, (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_f32(s, 1)));
}

/* Saves a graph with one float constant, and loads it whole and then with that value as int32. */
static void assert_damage_is_refused(TfoScope *s) {
  /* How a TensorProto starts: dtype DT_FLOAT, and then an empty shape. */
  static const char head[] = {0x08, TFO_FLOAT, 0x12, 0x00};
  TfoBytes graph;
  assert_ok(tfo_graph_save_bytes(s, &graph));
  TfoScope *whole = tfo_scope_new(), *damaged = tfo_scope_new();
  assert_ok(tfo_graph_load_bytes(whole, graph));
  char *found = memmem(graph.data, graph.size, head, sizeof head);
  assert_non_null(found);
  found[1] = TFO_INT32;
  assert_fails(tfo_graph_load_bytes(damaged, graph), TFO_INVALID_ARGUMENT,
               "the constant is damaged: its value is not float");
  tfo_scope_free(whole);
  tfo_scope_free(damaged);
  tfo_bytes_free(&graph);
}

static void a_damaged_constant_in_the_graph_is_refused(void **state) {
  tfo_f32(*state, 1);
  assert_damage_is_refused(*state);
}

static void a_damaged_constant_in_a_function_is_refused(void **state) {
  TfoScope *s = *state;
  tfo_function_call(s, tfo_function(s, "f", TFO_NO_SPECS, return_constant, NULL), TFO_NO_OUTPUTS);
  assert_damage_is_refused(s);
}

static void a_function_that_calls_itself_is_never_called(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  TfoFunction *again = import_recursive_function(s);
  TfoOutputs x = TFO_OUTPUTS(tfo_f32(s, 1));
  tfo_function_call(s, again, x);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "function 'again' calls itself");
  tfo_if(s, tfo_bool(s, true), x, TFO_DTYPES(TFO_FLOAT), again, again, .name = "choice");
  TfoBytes graph;
  assert_ok(tfo_graph_save_bytes(s, &graph));
  assert_fails(tfo_graph_load_bytes(other, graph), TFO_INVALID_ARGUMENT,
               "choice: function 'again' calls itself");
  tfo_scope_free(other);
  tfo_bytes_free(&graph);
}

static void negate_again(TfoScope *s, TfoOutputs args, void *inner) {
  tfo_function_return(s, tfo_function_call(s, inner, args));
}

static void calls_nest_up_to_the_limit(void **state) {
  TfoScope *s = *state;
  TfoOutputs x = TFO_OUTPUTS(tfo_f32(s, 1));
  TfoFunction *deepest = nested_negation(s, MAX_CALL_DEPTH);
  tfo_function_call(s, deepest, x);
  assert_scope_ok(s);
  tfo_function_call(
      s, tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), negate_again, deepest), x);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "nested more than 1000 deep");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_damaged_constant_in_the_graph_is_refused),
      graph_test(a_damaged_constant_in_a_function_is_refused),
      graph_test(a_function_that_calls_itself_is_never_called),
      graph_test(calls_nest_up_to_the_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
