#include "support/support.h"

static void ops_run_as_they_are_built(void **state) {
  TfoScope *s = *state;
  assert_true(tfo_eager_is_on(s));
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(3, 1, 3));
  TfoUniqueOutputs unique = tfo_unique(s, x);
  assert_int_equal(tfo_output_shape(unique.y).dims[0], 2);
  assert_value(s, unique.idx, "int32[3] [0, 1, 0]");
  assert_value(s, tfo_concat_v2(s, TFO_OUTPUTS(unique.y, x), tfo_i64(s, 0)),
               "float[5] [3, 1, 3, 1, 3]");
  assert_string_equal(tfo_op_device(unique.op), "/job:localhost/replica:0/task:0/device:CPU:0");
  assert_value(s, tfo_neg(tfo_scope_with_colocation(s, unique.op), x), "float[3] [-3, -1, -3]");
}

static void an_error_stops_later_side_effects(void **state) {
  TfoScope *s = *state;
  TfoOutput variable = tfo_var_handle_op(s, TFO_INT32, TFO_SCALAR, .shared_name = "v");
  TfoOutput zero = tfo_i32(s, 0), one = tfo_i32(s, 1);
  tfo_assign_variable_op(s, variable, one);
  tfo_div(s, one, zero);
  tfo_assign_variable_op(s, variable, zero);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "division by zero");
  assert_value(s, tfo_read_variable_op(s, variable, TFO_INT32), "int32[] 1");
}

static void values_outlive_a_pass_when_kept_or_read(void **state) {
  TfoScope *s = *state;
  TfoScope *pass = tfo_scope_sub(s, "pass"), *inner = tfo_scope_sub(pass, "inner");
  TfoOutput two = tfo_add_v2(inner, tfo_i32(pass, 1), tfo_i32(inner, 1));
  TfoOutput kept = tfo_eager_keep(pass, two), four = tfo_square(s, two);
  tfo_scope_free(tfo_scope_with_device(pass, "/cpu:0")); /* is left alone */
  assert_value(s, two, "int32[] 2");
  tfo_scope_free(pass);
  assert_value(s, kept, "int32[] 2");
  TfoOutput read = tfo_op_inputs(four.op).data[0];
  assert_int_equal(tfo_op_inputs(read.op).count, 0);
  assert_value(s, read, "int32[] 2");
  tfo_eager_release(kept);
  assert_ptr_equal(tfo_scope_next_op(s, NULL), four.op);
}

static void what_needs_a_graph_is_refused(void **state) {
  TfoScope *s = *state;
  TfoSession *session = NULL;
  assert_fails(tfo_session_new(s, NULL, &session), TFO_FAILED_PRECONDITION, "not an eager one");
  assert_fails(tfo_graph_save(s, scratch_path("eager.pb")), TFO_FAILED_PRECONDITION, "eager");
  tfo_variable_v2(s, TFO_SCALAR, TFO_FLOAT);
  assert_scope_fails(s, TFO_UNIMPLEMENTED, "reference types work only in graphs");

  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.timeout_ms = 5;
  TfoScope *failed = tfo_eager_new(&options);
  assert_scope_fails(failed, TFO_INVALID_ARGUMENT, "neither a timeout nor a target");
  assert_null(tfo_f32(failed, 1).op);
  tfo_scope_free(failed);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(ops_run_as_they_are_built),
      eager_test(an_error_stops_later_side_effects),
      eager_test(values_outlive_a_pass_when_kept_or_read),
      eager_test(what_needs_a_graph_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
