/* Gradients of bodies that are random or change state, which must not run twice. */
#include <math.h>

#include "flow/bodies.h"

static TfoOutput noise(TfoScope *s) {
  TfoOutput uniform = tfo_random_uniform(s, tfo_i32s(s, TFO_NO_INTS), TFO_DOUBLE);
  return tfo_add_v2(s, uniform, tfo_f64(s, 1));
}

/* Each multiplies its value by a factor: a random one, or the number of times it has run. */
BODY(noisy, tfo_mul(s, a[0], noise(s)))

static void counted(TfoScope *s, TfoOutputs args, void *user) {
  const TfoOutput *runs = user;
  tfo_var_add(s, *runs, tfo_f64(s, 1));
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul(s, args.data[0], tfo_var_read(s, *runs))));
}

typedef struct Inner {
  TfoBody body;
  TfoOutput variable;
} Inner;

static void inner_step(TfoScope *s, TfoOutputs args, void *user) {
  Inner *inner = user;
  TfoOutput y = last_of(tfo_flow_case(s, args.data[0], TFO_OUTPUTS(args.data[1]),
                                      TFO_BODIES(inner->body), &inner->variable));
  tfo_function_return(s, TFO_OUTPUTS(next_index(s, args.data[0]), y));
}

enum { CALL, COND, LOOP, WAYS };

static TfoOutput run_through(TfoScope *s, int way, TfoOutput x, TfoBody body, TfoOutput variable) {
  if (way == CALL) return call_with(s, body, x, &variable);
  if (way == LOOP) return THREE_PASSES(s, inner_step, (&(Inner){body, variable}), x);
  TfoOutput yes = hidden(s, tfo_bool(s, true));
  return last_of(tfo_flow_cond(s, yes, TFO_OUTPUTS(x), body, body, &variable));
}

static TfoOutput new_counter(TfoScope *s) {
  char name[32];
  snprintf(name, sizeof name, "runs%zu", tfo_var_all(s).count);
  return tfo_var_new(s, name, TFO_DOUBLE, TFO_SCALAR, TFO_ZEROS);
}

/* At x = 1, y is the product of the factors, and so is its gradient. */
static void assert_gradient_is_y(TfoSession *session, TfoOutput y, TfoOutput dx, TfoScope *s) {
  TfoTensor *both = fetch(session, tfo_pack(s, TFO_OUTPUTS(y, dx)));
  assert_true(element(both, 0) >= 1 && fabs(element(both, 0) - element(both, 1)) < 1e-12);
  tfo_tensor_free(both);
}

static void a_gradient_sees_the_random_values_of_its_run(void **state) {
  TfoScope *s = *state;
  for (int way = tfo_eager_is_on(s) ? COND : CALL; way < WAYS; way++) {
    TfoOutput x = tfo_f64(s, 1);
    TfoOutput y = run_through(s, way, x, noisy, x);
    TfoOutput dx = gradient_of(s, y, x);
    TfoSession *session = open_session(s);
    assert_gradient_is_y(session, y, dx, s);
    tfo_session_free(session);
  }
}

static void side_effects_happen_once(void **state) {
  TfoScope *s = *state;
  for (int way = tfo_eager_is_on(s) ? COND : CALL; way < WAYS; way++) {
    TfoOutput runs = new_counter(s);
    TfoOutput x = tfo_f64(s, 1);
    TfoOutput y = run_through(s, way, x, counted, runs);
    TfoOutput dx = gradient_of(s, y, x);
    TfoSession *session = open_session(s);
    assert_gradient_is_y(session, y, dx, s);
    assert_tensor(fetch(session, tfo_var_read(s, runs)), way == LOOP ? "double[] 3" : "double[] 1");
    tfo_session_free(session);
  }
}

static void a_second_gradient_reuses_the_tape(void **state) {
  TfoScope *s = *state;
  for (int way = CALL; way < WAYS; way++) {
    TfoOutput x = tfo_f64(s, 1);
    TfoOutput y = run_through(s, way, x, noisy, x);
    gradient_of(s, y, x);
    size_t outputs = tfo_op_outputs(y.op).count;
    TfoSession *session = open_session(s);
    assert_gradient_is_y(session, y, gradient_of(s, y, x), s);
    assert_int_equal(tfo_op_outputs(y.op).count, outputs);
    tfo_session_free(session);
  }
}

static void what_cannot_be_repeated_is_refused(void **state) {
  TfoScope *s = *state;
  for (int i = 0; i < 2 * (tfo_eager_is_on(s) ? 1 : WAYS); i++) {
    TfoOutput x = tfo_f64(s, 1);
    TfoOutput y = run_through(s, i / 2, x, i % 2 ? counted : noisy, new_counter(s));
    TfoSession *session = open_session(s);
    gradient_of(s, y, x);
    assert_scope_fails(s, TFO_FAILED_PRECONDITION, "would have to run again");
    tfo_session_free(session);
  }
}

static void count_and_square(TfoScope *s, TfoOutputs args, void *runs) {
  tfo_var_add(s, *(TfoOutput *)runs, tfo_f64(s, 1));
  tfo_function_return(s, TFO_OUTPUTS(tfo_square(s, tfo_square(s, args.data[0]))));
}

static void a_repeat_leaves_out_side_effects(void **state) {
  TfoScope *s = *state;
  TfoOutput runs = new_counter(s);
  TfoOutput x = tfo_f64(s, 2);
  TfoOutput y = call_with(s, count_and_square, x, &runs);
  TfoSession *session = open_session(s);
  assert_tensor(fetch(session, tfo_pack(s, TFO_OUTPUTS(y, gradient_of(s, y, x)))),
                "double[2] [16, 32]");
  assert_tensor(fetch(session, tfo_var_read(s, runs)), "double[] 1");
  tfo_session_free(session);
}

BODY(two_layers, tfo_mul(s, tfo_mul(s, a[0], tfo_var_read(s, outer[0])), tfo_var_read(s, outer[1])))

static void a_variable_is_read_again_before_it_is_updated(void **state) {
  TfoScope *s = *state;
  TfoOutput v[] = {tfo_var_from(s, "a", tfo_f64(s, 2)), tfo_var_from(s, "b", tfo_f64(s, 3))};
  TfoOutput y = call_with(s, two_layers, tfo_f64(s, 1), v);
  TfoSession *session = open_session(s);
  TfoOutputs dv = tfo_gradients(s, TFO_OUTPUTS(y), (TfoOutputs){v, 2}, TFO_NO_OUTPUTS);
  TfoOp *updates[] = {tfo_var_add(s, v[0], dv.data[0]), tfo_var_add(s, v[1], dv.data[1])};
  if (session)
    assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, (TfoOps){updates, 2}, NULL));
  assert_tensor(
      fetch(session, tfo_pack(s, TFO_OUTPUTS(tfo_var_read(s, v[0]), tfo_var_read(s, v[1])))),
      "double[2] [5, 5]");
  if (!session) {
    gradient_of(s, y, v[0]);
    assert_scope_fails(s, TFO_FAILED_PRECONDITION, "may have changed since");
  }
  tfo_session_free(session);
}

BODY(quartic, tfo_square(s, tfo_square(s, a[0])))

static void a_compiled_call_stays_as_it_is(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f64(s, 2);
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_DOUBLE, TFO_SCALAR}), quartic, NULL);
  TfoOutput y = last_of(tfo_function_call_xla(s, f, TFO_OUTPUTS(x)));
  assert_value(s, tfo_pack(s, TFO_OUTPUTS(y, gradient_of(s, y, x))), "double[2] [16, 32]");
  assert_int_equal(tfo_op_outputs(y.op).count, 1);
}

BODY(scaled, tfo_mul(s, a[0], tfo_var_read(s, outer[0])))
BODY(scaled_thrice, run_through(s, LOOP, a[0], scaled, outer[0]))

static void xla_compiles_branches_and_loops(void **state) {
  TfoScope *s = *state;
  TfoOutput v = tfo_var_from(s, "v", tfo_f64(s, 2));
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_DOUBLE, TFO_SCALAR}), scaled_thrice, &v);
  TfoOutput y = last_of(tfo_function_call_xla(s, f, TFO_OUTPUTS(tfo_f64(s, 5))));
  TfoOutput both = tfo_pack(s, TFO_OUTPUTS(y, gradient_of(s, y, v)));
  TfoSession *session = open_session(s);
  assert_tensor(fetch(session, both), "double[2] [40, 60]");
  tfo_session_free(session);
}

BODY(branch_gradient, gradient_of(s, run_through(s, COND, a[0], quartic, a[0]), a[0]))

static void xla_compiles_the_gradient_of_a_branch(void **state) {
  TfoScope *s = *state;
  TfoFunction *f =
      tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(2)}), branch_gradient, NULL);
  TfoOutputs dx = tfo_function_call_xla(s, f, TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(1, 2))));
  assert_value(s, last_of(dx), "float[2] [4, 32]");
}

static void a_prepared_call_runs_a_loop_that_has_grown(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_DOUBLE, .shape = TFO_SCALAR);
  TfoOutput dx = gradient_of(s, run_through(s, LOOP, x, quartic, x), x);
  TfoSession *session = open_session(s);
  TfoCall *call;
  TfoTensor *one;
  assert_ok(tfo_call_new(session, TFO_OUTPUTS(x), TFO_OUTPUTS(dx), TFO_NO_OPS, &call));
  assert_ok(tfo_tensor_new(TFO_DOUBLE, TFO_SCALAR, (double[]){1}, &one));
  for (int i = 0; i < 40; i++) {
    TfoTensor *value;
    assert_ok(tfo_call_run(call, TFO_TENSORS(one), &value));
    assert_tensor(value, "double[] 64");
  }
  tfo_tensor_free(one);
  tfo_call_free(call);
  tfo_session_free(session);
}

/* The gradient of a compiled call reads the variable again, and so would see the update. */
static void gradient_after_an_update(TfoScope *s, TfoOutputs args, void *variable) {
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_DOUBLE, TFO_SCALAR}), scaled, variable);
  TfoOutput y = last_of(tfo_function_call_xla(s, f, args));
  assert_non_null(gradient_of(s, y, args.data[0]).op);
  tfo_var_add(s, *(TfoOutput *)variable, tfo_f64(s, 1));
  tfo_function_return(s, TFO_OUTPUTS(gradient_of(s, y, args.data[0])));
}

static void a_body_refuses_to_read_again_what_it_has_since_changed(void **state) {
  TfoScope *s = *state;
  TfoOutput v = tfo_var_from(s, "v", tfo_f64(s, 2));
  call_with(s, gradient_after_an_update, tfo_f64(s, 1), &v);
  assert_scope_fails(s, TFO_FAILED_PRECONDITION, "may have changed since");
}

BODY(calls_a_loop, call_with(s, scaled_thrice, a[0], user))

static void xla_compiles_a_loop_inside_a_call(void **state) {
  TfoScope *s = *state;
  TfoOutput v = tfo_var_from(s, "v", tfo_f64(s, 2));
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_DOUBLE, TFO_SCALAR}), calls_a_loop, &v);
  TfoOutput y = last_of(tfo_function_call_xla(s, f, TFO_OUTPUTS(tfo_f64(s, 5))));
  TfoSession *session = open_session(s);
  assert_tensor(fetch(session, y), "double[] 40");
  tfo_session_free(session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_gradient_sees_the_random_values_of_its_run),
      both_modes_test(side_effects_happen_once),
      graph_test(a_second_gradient_reuses_the_tape),
      both_modes_test(what_cannot_be_repeated_is_refused),
      both_modes_test(a_compiled_call_stays_as_it_is),
      both_modes_test(xla_compiles_branches_and_loops),
      eager_test(xla_compiles_the_gradient_of_a_branch),
      graph_test(a_prepared_call_runs_a_loop_that_has_grown),
      both_modes_test(a_repeat_leaves_out_side_effects),
      both_modes_test(a_variable_is_read_again_before_it_is_updated),
      graph_test(a_body_refuses_to_read_again_what_it_has_since_changed),
      graph_test(xla_compiles_a_loop_inside_a_call),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
