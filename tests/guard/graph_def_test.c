/* Imported nodes pass no builder, so a damaged constant is refused as the graph loads. */
#include <string.h>

#include "support/support.h"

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

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_damaged_constant_in_the_graph_is_refused),
      graph_test(a_damaged_constant_in_a_function_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
