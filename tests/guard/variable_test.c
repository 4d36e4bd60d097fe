/* The raw builders of variable and checkpoint ops. */
#include "train/runner.h"

static void two_handles_cannot_share_the_default_name(void **state) {
  TfoScope *s = *state;
  assert_non_null(tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR).op);
  assert_non_null(tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .container = "other").op);
  assert_null(tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR).op);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "same variable as an earlier VarHandleOp");
}

static void handles_may_share_a_name_on_purpose(void **state) {
  TfoScope *s = *state;
  tfo_var_from(s, "v", tfo_f32(s, 3));
  TfoOutput alias = tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "v");
  assert_tensor(value_of(s, tfo_read_variable_op(s, alias, TFO_FLOAT)), "float[] 3");
}

static void a_new_variable_never_takes_over_an_imported_one(void **state) {
  TfoScope *s = *state, *source = tfo_scope_new();
  tfo_var_handle_op(source, TFO_FLOAT, TFO_SCALAR, .shared_name = "v");
  TfoBytes graph;
  assert_ok(tfo_graph_save_bytes(source, &graph));
  assert_ok(tfo_graph_load_bytes(s, graph));
  tfo_var_from(s, "v", tfo_f32(s, 3));
  assert_scope_fails(s, TFO_ALREADY_EXISTS, "shared_name of a VarHandleOp");
  tfo_bytes_free(&graph);
  tfo_scope_free(source);
}

static void assigning_another_shape_or_dtype_is_refused(void **state) {
  TfoScope *s = *state;
  TfoOutput v = tfo_var_handle_op(s, TFO_FLOAT, TFO_SHAPE(2), .shared_name = "v");
  tfo_assign_variable_op(s, v, tfo_f32s(s, TFO_FLOATS(1, 2, 3)));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'v' is float[2], but input 'value' is float[3]");
  tfo_assign_variable_op(s, tfo_identity(s, v), tfo_i32s(s, TFO_INTS(1, 2)));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "input 'value' is int32[2]");
}

static TfoError *run_with_zeros(TfoScope *s, TfoOp *op, TfoOutput input, TfoShape shape) {
  TfoTensor *zeros;
  assert_ok(tfo_tensor_zeros(tfo_output_dtype(input), shape, &zeros));
  TfoError *error =
      tfo_session_run(session_of(s), TFO_FEEDS({input, zeros}), TFO_NO_OUTPUTS, TFO_OPS(op), NULL);
  tfo_tensor_free(zeros);
  return error;
}

static void a_shape_known_only_at_run_time_is_checked_then(void **state) {
  TfoScope *s = *state;
  TfoOutput v = tfo_var_new(s, "v", TFO_FLOAT, TFO_SHAPE(2), TFO_ONES);
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT);
  TfoOp *assign = tfo_var_assign(s, v, x);
  const TfoShape wrong[] = {TFO_SHAPE(3), TFO_SCALAR, TFO_SHAPE(2, 1)};
  for (size_t i = 0; i < 3; i++)
    assert_fails(run_with_zeros(s, assign, x, wrong[i]), TFO_INVALID_ARGUMENT,
                 "variable v has the shape [2]");
  assert_variable(s, v, "float[2] [1, 1]");
  assert_ok(run_with_zeros(s, assign, x, TFO_SHAPE(2)));
  assert_variable(s, v, "float[2] [0, 0]");

  TfoOutput rows = tfo_var_handle_op(s, TFO_FLOAT, TFO_SHAPE(-1, 2), .shared_name = "rows");
  assign = tfo_assign_variable_op(s, rows, x);
  assert_ok(run_with_zeros(s, assign, x, TFO_SHAPE(1, 2)));
  assert_ok(run_with_zeros(s, assign, x, TFO_SHAPE(5, 2)));
  assert_fails(run_with_zeros(s, assign, x, TFO_SHAPE(5, 3)), TFO_INVALID_ARGUMENT, "[?,2]");
}

static void saving_a_handle_is_refused(void **state) {
  TfoScope *s = *state;
  TfoOutputs handle = TFO_OUTPUTS(tfo_var_from(s, "v", tfo_f32(s, 3)));
  TfoOutput path = tfo_str(s, scratch_path("handle"));
  TfoOutput names = tfo_strs(s, TFO_STRINGS("v")), slices = tfo_strs(s, TFO_STRINGS(""));
  tfo_save_v2(s, path, names, slices, handle);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "item 0 of input 'tensors' is a handle");
  tfo_save(s, path, names, handle);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "is a handle");
  tfo_save_slices(s, path, names, slices, handle);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "is a handle");
}

static void saving_under_the_empty_key_is_refused(void **state) {
  TfoScope *s = *state;
  TfoOutput path = tfo_str(s, scratch_path("empty")), empty = tfo_strs(s, TFO_STRINGS(""));
  TfoOutputs values = TFO_OUTPUTS(tfo_f32(s, 1));
  tfo_save_v2(s, path, empty, empty, values);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "empty name");
  TfoOutput names = tfo_placeholder(s, TFO_STRING);
  assert_fails(run_with_zeros(s, tfo_save_v2(s, path, names, empty, values), names, TFO_SHAPE(1)),
               TFO_INVALID_ARGUMENT, "empty name");
}

static void restoring_from_a_short_file_is_data_loss(void **state) {
  TfoScope *s = *state;
  tfo_var_new(s, "v", TFO_FLOAT, TFO_SHAPE(100), TFO_ONES);
  assert_ok(tfo_checkpoint_save(s, session_of(s), scratch_path("short"), NULL));
  write_file(scratch_path("short.data-00000-of-00001"), "1234", 4);
  TfoOutputs values =
      tfo_restore_v2(s, tfo_str(s, scratch_path("short")), tfo_strs(s, TFO_STRINGS("v")),
                     tfo_strs(s, TFO_STRINGS("")), TFO_DTYPES(TFO_FLOAT));
  TfoTensor *value;
  assert_fails(
      tfo_eager_is_on(s) ? tfo_scope_take_error(s) : try_evaluate(s, values.data[0], &value),
      TFO_DATA_LOSS, "bytes than requested");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_cases(two_handles_cannot_share_the_default_name),
      both_cases(handles_may_share_a_name_on_purpose),
      graph_case(a_new_variable_never_takes_over_an_imported_one),
      both_cases(assigning_another_shape_or_dtype_is_refused),
      graph_case(a_shape_known_only_at_run_time_is_checked_then),
      both_cases(saving_a_handle_is_refused),
      graph_case(saving_under_the_empty_key_is_refused),
      both_cases(restoring_from_a_short_file_is_data_loss),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
