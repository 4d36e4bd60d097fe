#include "bodies.h"
#include "support/starve.h"

BODY(squared, tfo_mul(s, a[0], a[0]))
BODY(gathered, tfo_mul(s, a[0], tfo_var_gather(s, outer[0], tfo_i32(s, 1))))
BODY(step, next_index(s, a[0]),
     tfo_at(tfo_flow_cond(s, tfo_less(s, a[0], tfo_i32(s, 1)), TFO_OUTPUTS(a[1]), squared, gathered,
                          user),
            0))

/* The gradient of ((x * x) * 2 * 2) ^ 2 at x = 1, which passes through an array. */
static TfoOutput sixty_four(TfoScope *s) {
  TfoOutput table = tfo_var_from(s, "table", tfo_f32s(s, TFO_FLOATS(5, 2)));
  TfoOutput x = tfo_identity(s, tfo_f32(s, 1), .name = "x");
  TfoOutput looped = THREE_PASSES(s, step, &table, x);
  TfoFlowArray array = tfo_flow_array(s, TFO_FLOAT, TFO_SCALAR, tfo_i32(s, 1));
  tfo_flow_array_write(s, &array, tfo_i32(s, 0), call_with(s, squared, looped, NULL));
  tfo_gradients_set_rule(s, "Tanh", NULL, NULL);
  return tfo_at(tfo_gradients(s, TFO_OUTPUTS(tfo_flow_array_stack(s, &array)),
                              TFO_OUTPUTS(x, table), TFO_NO_OUTPUTS),
                0);
}

static TfoError *finish(TfoScope *s, TfoError *error) {
  if (!error) error = tfo_scope_take_error(s);
  tfo_scope_free(s);
  return error;
}

static TfoError *differentiate_graph(void) {
  TfoScope *s = tfo_scope_new();
  TfoOutput dx = sixty_four(s);
  assert_true(dx.op || tfo_scope_error(s));
  return finish(s, NULL);
}

static TfoError *differentiate_import(void) {
  TfoScope *s = tfo_scope_new();
  TfoBytes graph = {0};
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .name = "x");
  tfo_identity(s, call_with(s, squared, x, NULL), .name = "y");
  TfoError *error = finish(s, tfo_graph_save_bytes(s, &graph));
  s = tfo_scope_new();
  if (!error) error = tfo_graph_load_bytes(s, graph);
  tfo_bytes_free(&graph);
  TfoOutput dx = gradient_of(s, tfo_scope_find(s, "y"), tfo_scope_find(s, "x"));
  assert_true(dx.op || tfo_scope_error(s));
  return finish(s, error);
}

static TfoError *differentiate_eagerly(void) {
  TfoScope *s = tfo_eager_new(NULL);
  TfoOutput dx = sixty_four(s);
  TfoTensor *value = NULL;
  TfoError *error = tfo_scope_take_error(s);
  if (!error) error = tfo_output_value(dx, &value);
  if (!error) assert_true(element(value, 0) == 64);
  tfo_tensor_free(value);
  return finish(s, error);
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  starve(differentiate_graph);
  starve(differentiate_import);
  starve(differentiate_eagerly);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failed_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
