#include <math.h>
#include <string.h>

#include "runner.h"

static TfoOutput doubles(TfoScope *s, double a, double b) {
  return tfo_constant(s, TFO_DOUBLE, TFO_SHAPE(2), (double[]){a, b});
}

/* Each is worked out from the rule, for w = 1, a gradient of 2 twice, and a rate of 0.1. */
static void two_steps_follow_each_rule(void **state) {
  TfoScope *s = *state;
  const double e = 1e-7, first_change = 2 * sqrt(e) / sqrt(.2 + e);
  const double adam[] = {.2 * sqrt(.001) / (sqrt(.004) + e),
                         .2 * sqrt(.001999) / (sqrt(.007996) + e)};
  const double ftrl_linear = 2 - (sqrt(4.1) - sqrt(.1)) * 10, ftrl = -ftrl_linear / sqrt(4.1) / 10;
  const double expected[] = {
      [TFO_SGD] = 1 - .2 - .2,
      [TFO_MOMENTUM] = 1 - .2 - (.9 * .2 + .2),
      [TFO_ADAGRAD] = 1 - .2 / (sqrt(4.1) + e) - .2 / (sqrt(8.1) + e),
      [TFO_ADADELTA] =
          1 - .1 * first_change - .2 * sqrt(.05 * first_change * first_change + e) / sqrt(.39 + e),
      [TFO_RMSPROP] = 1 - .2 / sqrt(.4 + e) - .2 / sqrt(.76 + e),
      [TFO_ADAM] = 1 - adam[0] - adam[1],
      [TFO_ADAMW] = (.9996 - adam[0]) * .9996 - adam[1],
      [TFO_FTRL] = -(ftrl_linear + 2 - (sqrt(8.1) - sqrt(4.1)) * 10 * ftrl) / sqrt(8.1) / 10,
  };
  for (int kind = TFO_SGD; kind <= TFO_FTRL; kind++) {
    TfoScope *own = tfo_scope_sub(s, (char[]){(char)('a' + kind), 0});
    TfoOutput whole = tfo_var_new(own, "whole", TFO_DOUBLE, TFO_SCALAR, TFO_ONES);
    TfoOutput table = tfo_var_new(own, "table", TFO_DOUBLE, TFO_SHAPE(3, 2), TFO_ONES);
    TfoOptimizer *optimizer = tfo_optimizer_new(s, kind);
    for (int step = 0; step < 2; step++) {
      /* Two reads, and a row that is gathered twice, each make a gradient of 2. */
      TfoOutput rows = total(s, tfo_var_gather(s, table, tfo_i32s(s, TFO_INTS(1, 1))));
      TfoOutput loss =
          tfo_add_n(s, TFO_OUTPUTS(tfo_var_read(s, whole), tfo_var_read(s, whole), rows));
      run_op(s, tfo_optimizer_minimize(s, optimizer, loss, tfo_f64(s, .1)));
    }
    double w = expected[kind];
    assert_near(variable_value(s, whole), &w, 1, 1e-12);
    assert_near(variable_value(s, table), (double[]){1, 1, w, w, 1, 1}, 6, 1e-12);
    assert_variable(s, tfo_optimizer_steps(optimizer), "int64[] 2");
  }
}

static void a_gathered_table_is_never_touched_whole(void **state) {
  (void)state;
  enum { ROWS = 1234567 };
  for (int kind = TFO_SGD; kind <= TFO_FTRL; kind++) {
    TfoScope *s = tfo_scope_new();
    TfoOutput table = tfo_var_new(s, "table", TFO_FLOAT, TFO_SHAPE(ROWS, 4), TFO_ZEROS);
    TfoOutput loss =
        total(s, tfo_var_gather(s, table, tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(8, 2))));
    TfoOptimizer *optimizer = tfo_optimizer_new(s, kind, .clip_global_norm = 1, .weight_decay = .1);
    const TfoOp *needed[4096] = {tfo_optimizer_minimize(s, optimizer, loss, tfo_f32(s, 1))};
    assert_scope_ok(s);
    for (size_t next = 0, count = 1; next < count; next++) {
      const TfoOp *op = needed[next];
      assert_string_not_equal(tfo_op_type(op), "VariableShape");
      assert_null(strstr(tfo_op_type(op), "ResourceApply"));
      TfoOutputs outputs = tfo_op_outputs(op), inputs = tfo_op_inputs(op);
      for (size_t i = 0; i < outputs.count; i++) {
        TfoShape shape = tfo_output_shape(outputs.data[i]);
        assert_false(shape.rank > 0 && shape.dims[0] == ROWS);
      }
      TfoOps controls = tfo_op_control_inputs(op);
      for (size_t i = 0; i < inputs.count + controls.count; i++) {
        needed[count] = i < inputs.count ? inputs.data[i].op : controls.data[i - inputs.count];
        size_t first = 0;
        while (needed[first] != needed[count]) first++;
        count += first == count;
      }
    }
    tfo_scope_free(s);
  }
}

static void an_empty_batch_of_rows_changes_nothing(void **state) {
  TfoScope *s = *state;
  TfoOutput table = tfo_var_new(s, "table", TFO_FLOAT, TFO_SHAPE(2, 1), TFO_ONES);
  for (int kind = TFO_SGD; kind <= TFO_FTRL; kind++) {
    TfoOutput rows = tfo_var_gather(s, table, tfo_i32s(s, TFO_NO_INTS));
    run_op(s, tfo_optimizer_minimize(s, tfo_optimizer_new(s, kind), rows, tfo_f32(s, 1)));
  }
  assert_variable(s, table, "float[2,1] [[1], [1]]");
}

static void all_gradients_come_before_any_update(void **state) {
  TfoScope *s = *state;
  TfoOutput a = tfo_var_from(s, "a", tfo_f64(s, 2)), b = tfo_var_from(s, "b", tfo_f64(s, 3));
  TfoOutput slow = tfo_var_read(s, a);
  for (int i = 0; i < 200; i++) slow = tfo_log(s, tfo_exp(s, slow));
  /* The update of b is ready long before this read of it, on which a's gradient depends. */
  TfoOutput late = tfo_var_read(tfo_scope_with_control_inputs(s, TFO_OPS(slow.op)), b);
  TfoOutput product = tfo_mul(s, slow, tfo_stop_gradient(s, late));
  TfoOutput loss = tfo_add_v2(s, product, tfo_var_read(s, b));
  TfoOp *step = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_SGD), loss, tfo_f32(s, 1));
  TfoTensor *before;
  assert_ok(
      tfo_session_run(session_of(s), TFO_NO_FEEDS, TFO_OUTPUTS(loss), TFO_OPS(step), &before));
  assert_near(before, (double[]){9}, 1, 1e-9);
  assert_near(variable_value(s, a), (double[]){-1}, 1, 1e-9);
  assert_near(variable_value(s, b), (double[]){2}, 1, 1e-9);
}

static void own_gradients_may_read_the_variables(void **state) {
  TfoScope *s = *state;
  TfoOutput a = tfo_var_from(s, "a", tfo_f32(s, 2)), b = tfo_var_from(s, "b", tfo_f32(s, 5));
  TfoOutputs swapped = TFO_OUTPUTS(tfo_var_read(s, b), tfo_var_read(s, a));
  run_op(s, tfo_optimizer_apply(s, tfo_optimizer_new(s, TFO_SGD), TFO_OUTPUTS(a, b), swapped,
                                tfo_f32(s, 1)));
  assert_variable(s, a, "float[] -3");
  assert_variable(s, b, "float[] 3");
}

static void gradients_are_clipped(void **state) {
  TfoScope *s = *state;
  TfoOptimizer *optimizers[] = {
      tfo_optimizer_new(s, TFO_SGD, .clip_value = 3.5, .name = "value"),
      tfo_optimizer_new(s, TFO_SGD, .clip_norm = 10, .name = "norm"),
      tfo_optimizer_new(s, TFO_SGD, .clip_global_norm = 6.5, .name = "global"),
  };
  const double expected[3][4] = {{-3, 3.5, 0, -3.5}, {-3, 4, 0, -10}, {-1.5, 2, 0, -6}};
  for (int i = 0; i < 3; i++) {
    TfoScope *own = tfo_scope_sub(s, (char[]){(char)('a' + i), 0});
    TfoOutput dense = tfo_var_new(own, "dense", TFO_DOUBLE, TFO_SHAPE(2), TFO_ZEROS);
    TfoOutput table = tfo_var_new(own, "table", TFO_DOUBLE, TFO_SHAPE(2), TFO_ZEROS);
    TfoOutput rows = tfo_var_gather(s, table, tfo_i32s(s, TFO_INTS(1, 1)));
    TfoOutput loss = tfo_add_v2(s, tfo_mul(s, tfo_var_read(s, dense), doubles(s, 3, -4)),
                                tfo_mul(s, rows, doubles(s, 5, 7)));
    run_op(s, tfo_optimizer_minimize(s, optimizers[i], loss, tfo_f32(s, 1)));
    assert_near(variable_value(s, dense), expected[i], 2, 1e-12);
    assert_near(variable_value(s, table), expected[i] + 2, 2, 1e-12);
  }
}

static void the_rate_may_follow_the_steps(void **state) {
  TfoScope *s = *state;
  TfoOutput w = tfo_var_from(s, "w", tfo_f32(s, 0));
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD);
  TfoOutput rate = tfo_cast(s, tfo_var_read(s, tfo_optimizer_steps(sgd)), TFO_DOUBLE);
  TfoOp *step = tfo_optimizer_minimize(s, sgd, tfo_var_read(s, w), rate);
  for (int i = 0; i < 5; i++) run_op(s, step);
  assert_variable(s, w, "float[] -10");
}

static void one_step_serves_several_dtypes(void **state) {
  TfoScope *s = *state;
  const TfoDType dtypes[] = {TFO_HALF, TFO_BFLOAT16, TFO_FLOAT, TFO_DOUBLE};
  TfoOutput variables[4], values[4];
  for (int i = 0; i < 4; i++) {
    variables[i] = tfo_var_new(s, tfo_dtype_name(dtypes[i]), dtypes[i], TFO_SCALAR, TFO_ONES);
    values[i] = tfo_cast(s, tfo_var_read(s, variables[i]), TFO_FLOAT);
  }
  TfoOptimizer *adam = tfo_optimizer_new(s, TFO_ADAM, .beta2 = .875, .clip_global_norm = 1);
  run_op(s,
         tfo_optimizer_minimize(s, adam, tfo_add_n(s, ((TfoOutputs){values, 4})), tfo_f32(s, .5F)));
  /* Adam's first step has the size of the rate. */
  for (int i = 0; i < 4; i++)
    assert_near(value_of(s, tfo_cast(s, tfo_var_read(s, variables[i]), TFO_FLOAT)), (double[]){.5},
                1, .02);
}

static void options_that_a_dtype_cannot_hold_are_refused(void **state) {
  TfoScope *s = *state;
  TfoOutput brain = tfo_var_new(s, "b", TFO_BFLOAT16, TFO_SCALAR, TFO_ONES);
  tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_ADAM), tfo_var_read(s, brain), tfo_f32(s, 1));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "0.999 rounds to 1 in bfloat16");
  TfoOutput half = tfo_var_new(s, "h", TFO_HALF, TFO_SCALAR, TFO_ONES);
  tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_RMSPROP, .epsilon = 1e-8),
                         tfo_var_read(s, half), tfo_f32(s, 1));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "too small for half");
}

static void only_trainable_or_chosen_variables_change(void **state) {
  TfoScope *s = *state;
  TfoOutput one = tfo_f32(s, 1), unused = tfo_var_from(s, "unused", one);
  TfoOutput w = tfo_var_from(s, "w", one), frozen = tfo_var_from(s, "f", one, .trainable = false);
  TfoOutput loss = tfo_add_v2(s, tfo_var_read(s, w), tfo_var_read(s, frozen));
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD);
  run_op(s, tfo_optimizer_minimize(s, sgd, loss, one));
  assert_variable(s, frozen, "float[] 1");
  run_op(s, tfo_optimizer_minimize(s, sgd, loss, one, .variables = TFO_OUTPUTS(frozen)));
  assert_variable(s, frozen, "float[] 0");
  assert_variable(s, w, "float[] 0");
  assert_variable(s, unused, "float[] 1");
}

static void step_in_body(TfoScope *body, TfoOutputs args, void *optimizer) {
  TfoOutput loss = tfo_square(body, tfo_var_read(body, tfo_var_find(body, "w")));
  tfo_optimizer_minimize(body, optimizer, loss, args.data[0]);
  tfo_function_return(body, TFO_OUTPUTS(loss));
}

static void a_step_can_be_a_function(void **state) {
  TfoScope *s = *state;
  TfoOutput w = tfo_var_from(s, "w", tfo_f32(s, 8));
  TfoFunction *step = tfo_function(s, "step", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), step_in_body,
                                   tfo_optimizer_new(s, TFO_MOMENTUM, .momentum = .25));
  TfoOutputs rate = TFO_OUTPUTS(tfo_f32(s, .25F));
  assert_tensor(value_of(s, tfo_at(tfo_function_call(s, step, rate), 0)), "float[] 64");
  assert_tensor(value_of(s, tfo_at(tfo_function_call(s, step, rate), 0)), "float[] 16");
  assert_variable(s, w, "float[] 1");
}

static void below_three(TfoScope *body, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(body, TFO_OUTPUTS(tfo_less(body, args.data[0], tfo_i32(body, 3))));
}

static void step_on_a_row(TfoScope *body, TfoOutputs args, void *optimizer) {
  TfoOutput row = tfo_var_gather(body, tfo_var_find(body, "table"), args.data[0]);
  tfo_optimizer_minimize(body, optimizer, row, tfo_f32(body, 1));
  tfo_function_return(body, TFO_OUTPUTS(tfo_add_v2(body, args.data[0], tfo_i32(body, 1))));
}

/* Had the gradient been made dense, the velocity of earlier rows would move them again. */
static void a_loop_in_the_graph_can_take_steps(void **state) {
  TfoScope *s = *state;
  TfoOutput table = tfo_var_new(s, "table", TFO_FLOAT, TFO_SHAPE(4), TFO_ZEROS);
  TfoOptimizer *momentum = tfo_optimizer_new(s, TFO_MOMENTUM);
  TfoOutputs last =
      tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0)), below_three, step_on_a_row, momentum);
  assert_tensor(value_of(s, tfo_at(last, 0)), "int32[] 3");
  assert_variable(s, table, "float[4] [-1, -1, -1, 0]");
}

static void add_a_row(TfoScope *body, TfoOutputs args, void *table) {
  TfoOutput sum =
      tfo_add_v2(body, args.data[1], tfo_var_gather(body, *(TfoOutput *)table, args.data[0]));
  tfo_function_return(body, TFO_OUTPUTS(tfo_add_v2(body, args.data[0], tfo_i32(body, 1)), sum));
}

/* The last row would decay, had the gradient been made dense. */
static void rows_gathered_in_a_loop_stay_rows(void **state) {
  TfoScope *s = *state;
  TfoOutput table = tfo_var_new(s, "table", TFO_FLOAT, TFO_SHAPE(4), TFO_ONES);
  TfoOutputs last =
      tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), tfo_f32(s, 0)), below_three, add_a_row, &table);
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD, .weight_decay = .5);
  run_op(s, tfo_optimizer_minimize(s, sgd, tfo_at(last, 1), tfo_f32(s, 1)));
  assert_variable(s, table, "float[4] [-0.5, -0.5, -0.5, 1]");
}

static void an_eager_loop_stays_flat_in_memory(void **state) {
  TfoScope *s = *state;
  TfoOutput w = tfo_var_new(s, "w", TFO_FLOAT, TFO_SHAPE(16), TFO_ONES);
  TfoOptimizer *adam = tfo_optimizer_new(s, TFO_ADAMW);
  size_t before = 0;
  for (int i = 0; i < 600; i++) {
    if (i == 100) before = heap_in_use();
    TfoScope *pass = tfo_scope_sub(s, "pass");
    tfo_optimizer_minimize(pass, adam, tfo_l2_loss(pass, tfo_var_read(pass, w)),
                           tfo_f32(pass, .02F));
    tfo_scope_free(pass);
  }
  assert_true(heap_in_use() < before + 500 * 16);
  assert_near(variable_value(s, w), (double[16]){0}, 16, 1e-4);
}

static void bad_optimizers_are_refused(void **state) {
  TfoScope *s = *state;
  assert_null(tfo_optimizer_new(s, TFO_SGD, .momentum = .9));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "sgd does not take the option 'momentum'");
  tfo_optimizer_new(s, TFO_ADAM, .beta1 = 1);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'beta1' is 1");
  tfo_optimizer_new(s, TFO_ADAM, .clip_norm = 1, .clip_value = 1);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "at most one");
  assert_non_null(tfo_optimizer_new(s, TFO_ADAM, .beta1 = 0));
  tfo_optimizer_new(s, TFO_ADAM);
  assert_scope_fails(s, TFO_ALREADY_EXISTS, "optimizer 'adam'");
}

static void bad_steps_are_refused(void **state) {
  TfoScope *s = *state;
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD);
  TfoOutput one = tfo_f32(s, 1), pair = tfo_f32s(s, TFO_FLOATS(1, 1));
  tfo_optimizer_minimize(s, sgd, one, one);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "no trainable variable");
  TfoOutput w = tfo_var_from(s, "w", one), loss = tfo_var_read(s, w);
  tfo_optimizer_minimize(s, sgd, one, one, .variables = TFO_OUTPUTS(w));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "does not depend on variable 'w'");
  tfo_optimizer_minimize(s, sgd, loss, one, .variables = TFO_OUTPUTS(w, w));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "given twice");
  tfo_optimizer_minimize(s, sgd, loss, pair);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "must be a scalar");
  tfo_optimizer_minimize(s, sgd, loss, tfo_i32(s, 1));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the learning rate is int32");
  tfo_optimizer_apply(s, sgd, TFO_OUTPUTS(w), TFO_OUTPUTS(pair), one);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "its gradient is float[2]");
  tfo_optimizer_apply(s, sgd, TFO_OUTPUTS(w), TFO_OUTPUTS(one, one), one);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "but 2 gradients");
  assert_variable(s, w, "float[] 1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_cases(two_steps_follow_each_rule),
      cmocka_unit_test(a_gathered_table_is_never_touched_whole),
      both_cases(an_empty_batch_of_rows_changes_nothing),
      graph_case(all_gradients_come_before_any_update),
      both_cases(own_gradients_may_read_the_variables),
      both_cases(gradients_are_clipped),
      graph_case(the_rate_may_follow_the_steps),
      both_cases(one_step_serves_several_dtypes),
      graph_case(options_that_a_dtype_cannot_hold_are_refused),
      both_cases(only_trainable_or_chosen_variables_change),
      both_cases(a_step_can_be_a_function),
      both_cases(a_loop_in_the_graph_can_take_steps),
      both_cases(rows_gathered_in_a_loop_stay_rows),
      eager_test(an_eager_loop_stays_flat_in_memory),
      both_cases(bad_optimizers_are_refused),
      both_cases(bad_steps_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
