#include <string.h>

#include "support/support.h"

static void the_axis_of_concat_follows_the_list(void **state) {
  TfoScope *s = *state;
  TfoOutput a = tfo_i32s(s, TFO_INTS(1));
  TfoOutput b = tfo_i32s(s, TFO_INTS(2, 3));
  TfoConcatV2Inst inst =
      tfo_concat_v2_inst(tfo_concat_v2(s, TFO_OUTPUTS(a, b, a), tfo_i64(s, 0)).op);
  assert_int_equal(inst.in.values.count, 3);
  assert_value(s, tfo_input_source(inst.in.values.data[1]), "int32[2] [2, 3]");
  assert_int_equal(inst.in.axis.index, 3);
  assert_value(s, tfo_input_source(inst.in.axis), "int64[] 0");
  assert_value(s, inst.out.output, "int32[4] [1, 2, 3, 1]");
}

/* An Example with a: int64 [7, 8] and b: float [1]. */
static const char example[] =
    "\x0a\x1c\x0a\x0b\x0a\x01"
    "a"
    "\x12\x06\x1a\x04\x0a\x02\x07\x08"
    "\x0a\x0d\x0a\x01"
    "b"
    "\x12\x08\x12\x06\x0a\x04\x00\x00\x80\x3f";

static TfoOp *parse(TfoScope *s) {
  TfoTensor *tensor;
  assert_ok(tfo_tensor_from_bytes(TFO_SHAPE(1), &(TfoBytes){example, sizeof example - 1}, &tensor));
  TfoOutput serialized = tfo_const(s, tensor, TFO_STRING);
  tfo_tensor_free(tensor);
  return tfo_parse_example_v2(s, serialized, tfo_strs(s, TFO_NO_STRINGS),
                              tfo_strs(s, TFO_STRINGS("a", "none")), tfo_strs(s, TFO_STRINGS("b")),
                              tfo_strs(s, TFO_NO_STRINGS), TFO_OUTPUTS(tfo_f32(s, 0)), 2,
                              TFO_DTYPES(TFO_INT64, TFO_STRING), TFO_NO_DTYPES, TFO_NO_DTYPES,
                              TFO_SHAPES(TFO_SCALAR), .name = "parse")
      .op;
}

static void check_parse(TfoScope *s, TfoParseExampleV2Inst inst) {
  assert_scope_ok(s);
  assert_int_equal(inst.in.dense_defaults.data[0].index, 5);
  assert_value(s, tfo_at(inst.out.sparse_indices, 0), "int64[2,2] [[0, 0], [0, 1]]");
  assert_value(s, tfo_at(inst.out.sparse_values, 0), "int64[2] [7, 8]");
  assert_int_equal(tfo_output_dtype(tfo_at(inst.out.sparse_values, 1)), TFO_STRING);
  assert_value(s, tfo_at(inst.out.sparse_shapes, 1), "int64[2] [1, 0]");
  assert_int_equal(tfo_at(inst.out.dense_values, 0).index, 6);
  assert_value(s, tfo_at(inst.out.dense_values, 0), "float[1] [1]");
  assert_int_equal(inst.out.ragged_values.count, 0);
  assert_ptr_equal(tfo_outputs_op(inst.out.ragged_row_splits), inst.op);
}

static void each_list_of_parse_example_starts_after_the_last(void **state) {
  check_parse(*state, tfo_parse_example_v2_inst(parse(*state)));
}

static void an_imported_op_has_the_same_view(void **state) {
  TfoScope *source = tfo_scope_new();
  parse(source);
  TfoBytes graph;
  assert_ok(tfo_graph_save_bytes(source, &graph));
  assert_ok(tfo_graph_load_bytes(*state, graph));
  tfo_bytes_free(&graph);
  tfo_scope_free(source);
  check_parse(*state, tfo_parse_example_v2_inst(tfo_scope_find(*state, "parse").op));
}

static void one_attrs_struct_builds_many_ops(void **state) {
  TfoScope *s = *state;
  TfoOneHotAttrs attrs = TFO_ONE_HOT_DEFAULTS;
  const char *const expected[] = {"int32[1,2] [[0, 1]]", "int32[2,1] [[0], [1]]"};
  for (int i = 0; i < 2; i++, attrs.axis = 0) {
    assert_value(s,
                 tfo_one_hot_with(s, tfo_i32s(s, TFO_INTS(1)), tfo_i32(s, 2), tfo_i32(s, 1),
                                  tfo_i32(s, 0), &attrs),
                 expected[i]);
  }
  char text[64] = "";
  FILE *file = fmemopen(text, sizeof text, "w");
  attrs.name = "hot";
  tfo_one_hot_attrs_print(&attrs, file);
  fclose(file);
  assert_string_equal(text, "OneHot {axis=0, name=\"hot\"}\n");
}

static void more_shapes_than_outputs_are_refused(void **state) {
  TfoScope *s = *state;
  tfo_parse_single_sequence_example(s, tfo_str(s, ""), tfo_strs(s, TFO_NO_STRINGS), TFO_NO_OUTPUTS,
                                    TFO_NO_OUTPUTS, TFO_NO_OUTPUTS, TFO_NO_OUTPUTS, TFO_NO_OUTPUTS,
                                    tfo_str(s, ""),
                                    .feature_list_dense_shapes = TFO_SHAPES(TFO_SHAPE(2)));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'feature_list_dense_shapes' has 1 items");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(the_axis_of_concat_follows_the_list),
      both_modes_test(each_list_of_parse_example_starts_after_the_last),
      graph_test(an_imported_op_has_the_same_view),
      both_modes_test(one_attrs_struct_builds_many_ops),
      graph_test(more_shapes_than_outputs_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
