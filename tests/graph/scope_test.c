#include "support/support.h"

#define assert_name(output, text) assert_string_equal(tfo_op_name((output).op), text)

static void names_are_made_unique(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .name = "Neg_1");
  assert_name(tfo_neg(s, x), "Neg");
  assert_name(tfo_neg(s, x), "Neg_2");
  TfoScope *dense = tfo_scope_sub(s, "dense");
  assert_name(tfo_neg(dense, x), "dense/Neg");
  assert_name(tfo_neg(tfo_scope_sub(dense, "inner"), x, .name = "y"), "dense/inner/y");
  assert_name(tfo_neg(tfo_scope_sub(s, "dense"), x), "dense_1/Neg");
  assert_name(tfo_neg(tfo_scope_sub(s, "dense_1"), x), "dense_1_1/Neg");
  TfoScope *named = tfo_scope_with_op_name(dense, "step");
  assert_name(tfo_neg(named, x), "dense/step");
  assert_name(tfo_abs(named, x), "dense/step_1");
  const char *reserved = tfo_scope_unique_name(dense, "step");
  assert_string_equal(reserved, "step_2");
  assert_name(tfo_abs(named, x), "dense/step_3");
  assert_name(tfo_abs(dense, x, .name = reserved), "dense/step_2");
}

static void a_duplicate_or_invalid_name_is_refused_and_the_graph_still_runs(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_identity(s, tfo_i32(s, 1), .name = "x");
  assert_null(tfo_neg(s, x, .name = "x").op);
  assert_scope_fails(s, TFO_ALREADY_EXISTS, "x (Neg): there is already an op named 'x'");
  const char *invalid[] = {"", "a b", "_x", "x:0", "x>", "x>_y", "caf\xc3\xa9"};
  for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++) {
    tfo_neg(s, x, .name = invalid[i]);
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the name");
    assert_null(tfo_scope_sub(s, invalid[i]));
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "tfo_scope_sub: the name");
  }
  assert_value(s, x, "int32[] 1");
}

static void the_first_error_is_kept_until_it_is_taken(void **state) {
  TfoScope *s = *state;
  TfoScope *dense = tfo_scope_sub(s, "dense");
  TfoOutput a = tfo_f32(s, 1), bad = tfo_mat_mul(dense, a, tfo_i32(s, 2));
  assert_null(tfo_neg(s, bad).op);
  assert_null(tfo_neg(s, a).op);
  assert_ptr_equal(tfo_scope_error(s), tfo_scope_error(dense));
  assert_string_equal(tfo_error_message(tfo_scope_error(s)),
                      "dense/MatMul: input 'b' is int32, but 'a' makes T float");
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "MatMul");
  assert_value(s, tfo_neg(s, a), "float[] -1");
  tfo_neg(s, bad);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "Neg: input 'x' is a failed value");
  tfo_scope_fail(dense, tfo_error_new(TFO_ABORTED, "mine"));
  tfo_scope_fail(dense, tfo_error_new(TFO_UNKNOWN, "later"));
  assert_scope_fails(s, TFO_ABORTED, "mine");
}

static void devices_are_set_cleared_and_checked(void **state) {
  TfoScope *s = *state;
  const char *valid[] = {"/cpu:0", "/device:CPU:0", "/job:localhost/replica:0/task:0/device:CPU:*"};
  for (size_t i = 0; i < sizeof valid / sizeof *valid; i++) {
    TfoScope *placed = tfo_scope_with_device(s, valid[i]);
    TfoOutput y = tfo_neg(tfo_scope_sub(placed, "sub"), tfo_f32(s, 1));
    assert_string_equal(tfo_op_device(y.op), valid[i]);
    assert_string_equal(tfo_op_device(tfo_f32(tfo_scope_with_device(placed, ""), 1).op), "");
    assert_value(s, y, "float[] -1");
  }
  const char *invalid[] = {"cpu", "/cpu:x", "/job:Big", "/cpu:0 "};
  for (size_t i = 0; i < sizeof invalid / sizeof *invalid; i++) {
    assert_null(tfo_scope_with_device(s, invalid[i]));
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "is invalid");
  }
}

static void control_inputs_add_up_and_clear(void **state) {
  TfoScope *s = *state;
  TfoOp *a = tfo_no_op(s), *b = tfo_no_op(s), *c = tfo_no_op(s);
  TfoScope *both =
      tfo_scope_with_control_inputs(tfo_scope_with_control_inputs(s, TFO_OPS(a)), TFO_OPS(b));
  TfoOps waits = tfo_op_control_inputs(tfo_no_op(both, .control_inputs = TFO_OPS(c, a)));
  assert_int_equal(waits.count, 3);
  assert_memory_equal(waits.data, ((TfoOp *[]){a, b, c}), 3 * sizeof(TfoOp *));
  assert_int_equal(tfo_op_control_inputs(tfo_no_op(tfo_scope_without_control_inputs(both))).count,
                   0);

  TfoOp *check = tfo_assert(s, tfo_bool(s, false), TFO_OUTPUTS(tfo_str(s, "ran first")));
  TfoTensor *value = NULL;
  assert_fails(
      try_evaluate(s, tfo_f32(tfo_scope_with_control_inputs(s, TFO_OPS(check)), 1), &value),
      TFO_INVALID_ARGUMENT, "ran first");
  tfo_no_op(s, .control_inputs = TFO_OPS(a, NULL));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "control_inputs: op 1 is NULL");
}

static void colocation_label_and_cluster_become_attrs(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .name = "x");
  TfoAttr group = tfo_op_attr(tfo_neg(tfo_scope_with_colocation(s, x.op), x).op, "_class");
  assert_int_equal(group.strings.count, 1);
  assert_string_equal(group.strings.data[0], "loc:@x");
  TfoScope *marked = tfo_scope_with_xla_cluster(tfo_scope_with_kernel_label(s, "fast"), "one");
  TfoOp *op = tfo_neg(tfo_scope_with_kernel_label(marked, "faster"), x).op;
  assert_string_equal(tfo_op_attr(op, "_kernel").string, "faster");
  assert_string_equal(tfo_op_attr(op, "_XlaCluster").string, "one");
  op = tfo_neg(tfo_scope_with_kernel_label(marked, ""), x).op;
  assert_int_equal(tfo_op_attr(op, "_kernel").kind, TFO_ATTR_NONE);
}

static void outputs_are_found_by_name(void **state) {
  TfoScope *s = *state, *sub = tfo_scope_sub(s, "sub");
  TfoUniqueOutputs unique = tfo_unique(sub, tfo_i32s(s, TFO_INTS(1)), .name = "y");
  TfoOp *done = tfo_no_op(s, .name = "done");
  assert_ptr_equal(tfo_scope_find(s, "sub/y").op, unique.op);
  assert_ptr_equal(tfo_scope_find(sub, "y:1").op, unique.op);
  assert_int_equal(tfo_scope_find(sub, "sub/y:1").index, 1);
  assert_ptr_equal(tfo_scope_find(s, "done").op, done);
  const char *absent[] = {"y", "sub/y:2", "sub/y:", "sub/y:-1", "sub/y:1x", "done:0", ""};
  for (size_t i = 0; i < sizeof absent / sizeof *absent; i++) {
    assert_null(tfo_scope_find(s, absent[i]).op);
    assert_scope_fails(s, TFO_NOT_FOUND, "there is no");
  }
}

static void a_numbered_scope_skips_a_name_that_another_scope_has(void **state) {
  TfoScope *s = *state;
  assert_string_equal(tfo_op_name(tfo_no_op(tfo_scope_sub(s, "dense_1"))), "dense_1/NoOp");
  assert_string_equal(tfo_op_name(tfo_no_op(tfo_scope_sub(s, "dense"))), "dense/NoOp");
  assert_string_equal(tfo_op_name(tfo_no_op(tfo_scope_sub(s, "dense"))), "dense_2/NoOp");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(names_are_made_unique),
      graph_test(a_duplicate_or_invalid_name_is_refused_and_the_graph_still_runs),
      both_modes_test(the_first_error_is_kept_until_it_is_taken),
      graph_test(devices_are_set_cleared_and_checked),
      graph_test(control_inputs_add_up_and_clear),
      graph_test(colocation_label_and_cluster_become_attrs),
      graph_test(outputs_are_found_by_name),
      graph_test(a_numbered_scope_skips_a_name_that_another_scope_has),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
