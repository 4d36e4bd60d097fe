#include "bodies.h"

static TfoOutput five_rows(TfoScope *s) { return tfo_f32s(s, TFO_FLOATS(1, 2, 3, 4, 5)); }

static void reads_see_earlier_writes(void **state) {
  TfoScope *s = *state;
  TfoFlowArray array = tfo_flow_array(s, TFO_FLOAT, TFO_SCALAR, tfo_i32(s, 4));
  tfo_flow_array_write(s, &array, tfo_i32(s, 1), tfo_f32(s, 5));
  assert_value(s, tfo_flow_array_read(s, &array, tfo_i32(s, 1)), "float[] 5");
  tfo_flow_array_scatter(s, &array, tfo_i32s(s, TFO_INTS(3, 0)), tfo_f32s(s, TFO_FLOATS(7, 8)));
  assert_value(s, tfo_flow_array_gather(s, &array, tfo_i32s(s, TFO_INTS(1, 1, 3))),
               "float[3] [5, 5, 7]");
  assert_value(s, tfo_flow_array_stack(s, &array), "float[4] [8, 5, 0, 7]");
}

static void split_and_concat_are_inverses(void **state) {
  TfoScope *s = *state;
  TfoFlowArray array = tfo_flow_array(s, TFO_FLOAT, TFO_SHAPE(-1), tfo_i32(s, 3));
  tfo_flow_array_split(s, &array, five_rows(s), hidden(s, tfo_i64s(s, TFO_INTS(2, 0, 3))));
  assert_value(s, tfo_flow_array_read(s, &array, tfo_i32(s, 2)), "float[3] [3, 4, 5]");
  assert_value(s, tfo_flow_array_concat(s, &array), "float[5] [1, 2, 3, 4, 5]");
}

static void an_array_grows_only_if_asked(void **state) {
  TfoScope *s = *state;
  TfoFlowArray array = tfo_flow_array(s, TFO_FLOAT, TFO_SCALAR, tfo_i32(s, 0), .grows = true);
  assert_value(s, tfo_flow_array_stack(s, &array), "float[0] []");
  tfo_flow_array_unstack(s, &array, five_rows(s));
  assert_value(s, tfo_flow_array_size(s, &array), "int32[] 5");

  array = tfo_flow_array(s, TFO_FLOAT, TFO_SCALAR, tfo_i32(s, 1));
  tfo_flow_array_write(s, &array, tfo_i32(s, 1), tfo_f32(s, 5));
  TfoTensor *value;
  assert_fails(try_evaluate(s, array.flow, &value), TFO_INVALID_ARGUMENT, "not resizeable");
}

static void write_index(TfoScope *s, TfoOutputs args, void *user) {
  TfoFlowArray array = *(TfoFlowArray *)user;
  array.flow = args.data[1];
  tfo_flow_array_write(s, &array, args.data[0], tfo_square(s, args.data[0]));
  tfo_function_return(s, TFO_OUTPUTS(next_index(s, args.data[0]), array.flow));
}

static void a_loop_fills_an_array(void **state) {
  TfoScope *s = *state;
  TfoFlowArray array = tfo_flow_array(s, TFO_INT32, TFO_SCALAR, tfo_i32(s, 3));
  TfoOutput flow = THREE_PASSES(s, write_index, &array, array.flow);
  if (!tfo_eager_is_on(s)) {
    tfo_flow_array_stack(s, &array);
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'flow_in' is stale");
  }
  array.flow = flow;
  assert_value(s, tfo_flow_array_stack(s, &array), "int32[3] [0, 1, 4]");
}

static void a_value_that_does_not_fit_is_refused(void **state) {
  TfoScope *s = *state;
  TfoFlowArray array = tfo_flow_array(s, TFO_FLOAT, TFO_SHAPE(2), tfo_i32(s, 3));
  TfoFlowArray copy = array;
  tfo_flow_array_write(s, &array, tfo_i32(s, 0), tfo_i32s(s, TFO_INTS(1, 2)));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the value is int32[2], but an element is float[2]");
  tfo_flow_array_unstack(s, &copy, five_rows(s));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'rows' is float[5], but a stack of elements is");
}

static void split_lengths_that_would_abort_are_errors(void **state) {
  TfoScope *s = *state;
  const int64_t lengths[][3] = {{7, -2, 0}, {INT64_MAX, INT64_MAX, 7}};
  for (size_t i = 0; i < 6; i++) {
    TfoTensorArrayV3Outputs raw = tfo_tensor_array_v3(s, tfo_i32(s, 3), TFO_FLOAT);
    TfoOutput given = tfo_i64s(s, (TfoInts){lengths[i % 2], 3});
    TfoOutput rows = i / 2 == 2 ? hidden(s, five_rows(s)) : five_rows(s);
    TfoOutput flow = tfo_tensor_array_split_v3(s, raw.handle, rows,
                                               i / 2 == 1 ? hidden(s, given) : given, raw.flow);
    if (i < 2) assert_null(flow.op);
    TfoTensor *value;
    assert_fails(try_evaluate(s, flow, &value), TFO_INVALID_ARGUMENT, "lengths must be from 0");
  }
}

static void a_read_with_a_stale_flow_is_refused(void **state) {
  TfoScope *s = *state;
  TfoTensorArrayV3Outputs raw = tfo_tensor_array_v3(s, tfo_i32(s, 2), TFO_FLOAT);
  TfoOutput first =
      tfo_tensor_array_write_v3(s, raw.handle, tfo_i32(s, 0), tfo_f32(s, 5), raw.flow);
  tfo_tensor_array_write_v3(s, raw.handle, tfo_i32(s, 1), tfo_f32(s, 6), first, .name = "second");
  tfo_tensor_array_read_v3(s, raw.handle, tfo_i32(s, 1), raw.flow, TFO_FLOAT);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "is stale, so this could miss what second writes");
  tfo_tensor_array_concat_v3(s, raw.handle, first, TFO_FLOAT);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "is stale");
  /* An older flow will do for an element that no later write is to. */
  assert_value(s, tfo_tensor_array_read_v3(s, raw.handle, tfo_i32(s, 0), first, TFO_FLOAT),
               "float[] 5");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(reads_see_earlier_writes),
      both_modes_test(split_and_concat_are_inverses),
      both_modes_test(an_array_grows_only_if_asked),
      both_modes_test(a_loop_fills_an_array),
      both_modes_test(a_value_that_does_not_fit_is_refused),
      both_modes_test(split_lengths_that_would_abort_are_errors),
      graph_test(a_read_with_a_stale_flow_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
