#include "rewrite/copy.h"

#include "graph/deep.h"
#include "graph/function.h"
#include "graph/op.h"

static size_t count_ops(TfoScope *scope, const char *type) {
  size_t count = 0;
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(scope, op));) count += op_is(op, type);
  return count;
}

static void needed_ops_are_built_once_on_the_bound_values(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_neg(s, tfo_f32(s, 1));
  TfoOutput square = tfo_square(s, x);
  TfoOutput y = tfo_add_v2(s, square, square);
  Copier copier;
  copier_begin(&copier, s);
  copier_bind(&copier, x, tfo_f32(s, 3));
  assert_value(s, copier_value(&copier, y), "float[] 18");
  assert_value(s, copier_value(&copier, square), "float[] 9");
  copier_end(&copier);
  assert_value(s, y, "float[] 2");
  assert_int_equal(count_ops(s, "Square"), 2);
  assert_int_equal(count_ops(s, "Neg"), 1);
}

static void a_copy_keeps_the_static_shape(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(7));
  Copier copier;
  copier_begin(&copier, s);
  copier_bind(&copier, x, tfo_placeholder(s, TFO_FLOAT));
  TfoShape shape = tfo_output_shape(copier_value(&copier, tfo_neg(s, x)));
  copier_end(&copier);
  assert_true(shape.rank == 1 && shape.dims[0] == 7);
}

static bool awaits_no_ops(const Copier *copier, const TfoOp *control) {
  (void)copier;
  return op_is(control, "NoOp");
}

static void a_copy_waits_for_the_copies_of_the_chosen_control_inputs(void **state) {
  TfoScope *s = *state;
  TfoOp *kept = tfo_no_op(s);
  TfoOp *dropped = tfo_neg(s, tfo_f32(s, 1)).op;
  Copier copier;
  copier_begin(&copier, s);
  copier.awaits = awaits_no_ops;
  TfoOp *copy = copier_op(&copier, tfo_no_op(s, .control_inputs = TFO_OPS(dropped, kept)));
  assert_int_equal(op_control_count(copy), 1);
  assert_ptr_not_equal(op_control(copy, 0), kept);
  assert_ptr_equal(op_control(copy, 0), copier_op(&copier, kept));
  copier_end(&copier);
  assert_int_equal(count_ops(s, "Neg"), 1);
}

typedef struct Job {
  TfoScope *scope;
  TfoFunction *function;
  TfoOutput value;
} Job;

static void *copy_value(void *user) {
  Job *job = user;
  Copier copier;
  copier_begin(&copier, job->scope);
  job->value = copier_value(&copier, job->value);
  copier_end(&copier);
  return NULL;
}

static void a_long_chain_needs_no_stack(void **state) {
  TfoScope *s = *state;
  TfoOutput one = tfo_f32(s, 1);
  Job job = {s, .value = chain_of_sums(s, one, one, LONG_CHAIN)};
  on_a_small_stack(copy_value, &job);
  int length = 0;
  for (; op_is(job.value.op, "AddV2"); length++) job.value = op_input(job.value.op, 0);
  assert_int_equal(length, LONG_CHAIN);
  assert_ptr_not_equal(job.value.op, one.op);
}

/* Replaces job->function by one that has its body in line. */
static void *expand(void *user) {
  Job *job = user;
  TfoFunction *flat = function_begin(job->scope, "flat");
  TfoOutput x = function_parameter(flat, (TfoSpec){TFO_FLOAT, TFO_SCALAR});
  TfoOutput y;
  if (function_expand(function_scope(flat), job->function, TFO_OUTPUTS(x), &y))
    function_finish(flat, TFO_OUTPUTS(y));
  job->function = flat;
  return NULL;
}

static TfoOutput at_three(TfoScope *s, TfoFunction *function) {
  return tfo_at(tfo_function_call(s, function, TFO_OUTPUTS(tfo_f32(s, 3))), 0);
}

static void calls_are_expanded_down_to_the_limit(void **state) {
  Job job = {*state, .function = nested_negation(*state, TFO_MAX_FUNCTION_DEPTH)};
  on_a_small_stack(expand, &job);
  assert_int_equal(count_ops(function_scope(job.function), "PartitionedCall"), 0);
  assert_value(*state, at_three(*state, job.function), "float[] -3");
}

static bool is_negation(const TfoOp *op) { return op_is(op, "Neg"); }
static bool is_sine(const TfoOp *op) { return op_is(op, "Sin"); }

static TfoOp *square_instead(TfoScope *s, const TfoOp *op, TfoAttrs attrs, TfoOutputs inputs,
                             TfoOps controls) {
  (void)op;
  (void)attrs;
  return tfo_square(s, inputs.data[0], .control_inputs = controls).op;
}

static void *square_negations(void *user) {
  Job *job = user;
  job->function = function_rewrite(job->scope, job->function,
                                   &(FunctionRewrite){"squared", is_negation, square_instead});
  return NULL;
}

static void a_rewrite_reaches_through_nested_functions(void **state) {
  TfoScope *s = *state;
  TfoFunction *original = nested_negation(s, TFO_MAX_FUNCTION_DEPTH);
  Job job = {s, .function = original};
  on_a_small_stack(square_negations, &job);
  assert_value(s, at_three(s, job.function), "float[] 9");
  assert_value(s, at_three(s, original), "float[] -3");
  assert_ptr_equal(
      function_rewrite(s, original, &(FunctionRewrite){"same", is_sine, square_instead}), original);
}

static void deeper_nesting_and_recursion_are_refused(void **state) {
  TfoScope *s = *state;
  TfoFunction *functions[] = {import_recursive_function(s), nested_negation(s, 1000)};
  for (size_t i = 0; i < 2; i++) {
    on_a_small_stack(expand, &(Job){s, .function = functions[i]});
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "calls are nested more than 64 deep");
    on_a_small_stack(square_negations, &(Job){s, .function = functions[i]});
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "functions are nested more than 64 deep");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(needed_ops_are_built_once_on_the_bound_values),
      graph_test(a_copy_keeps_the_static_shape),
      graph_test(a_copy_waits_for_the_copies_of_the_chosen_control_inputs),
      graph_test(a_long_chain_needs_no_stack),
      both_modes_test(calls_are_expanded_down_to_the_limit),
      both_modes_test(a_rewrite_reaches_through_nested_functions),
      graph_test(deeper_nesting_and_recursion_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
