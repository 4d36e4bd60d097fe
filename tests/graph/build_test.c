#include <string.h>

#include "support/support.h"

#define assert_refused(text) assert_scope_fails(s, TFO_INVALID_ARGUMENT, text)

static void zero_is_a_value_and_not_the_default(void **state) {
  TfoScope *s = *state;
  TfoOutput ids = tfo_i32s(s, TFO_INTS(2)), depth = tfo_i32(s, 3);
  TfoOutput on = tfo_i32(s, 1), off = tfo_i32(s, 0);
  assert_value(s, tfo_one_hot(s, ids, depth, on, off), "int32[1,3] [[0, 0, 1]]");
  assert_value(s, tfo_one_hot(s, ids, depth, on, off, .axis = 0), "int32[3,1] [[0], [0], [1]]");
  assert_value(s, tfo_one_hot_with(s, ids, depth, on, off, NULL), "int32[1,3] [[0, 0, 1]]");
  TfoOneHotAttrs attrs = TFO_ONE_HOT_DEFAULTS;
  attrs.axis = 0;
  assert_value(s, tfo_one_hot_with(s, ids, depth, on, off, &attrs), "int32[3,1] [[0], [0], [1]]");
  tfo_one_hot_with(s, ids, depth, on, off, &(TfoOneHotAttrs){0});
  assert_refused("uninitialised");
  attrs.field_count++;
  tfo_one_hot_with(s, ids, depth, on, off, &attrs);
  assert_refused("has field_count 7");
}

static void errors_name_the_argument_and_both_sides(void **state) {
  TfoScope *s = *state;
  TfoOutput real = tfo_f32s(s, TFO_FLOATS(1)), whole = tfo_i32s(s, TFO_INTS(1));
  tfo_concat_v2(s, TFO_OUTPUTS(real, whole), tfo_i32(s, 0));
  assert_refused("ConcatV2: input 'values'[1] is int32, but 'values' makes T float");
  tfo_concat_v2(s, TFO_OUTPUTS(real), tfo_i32(s, 0));
  assert_refused("input 'values' has 1 items, but the least is 2");
  tfo_add_n(s, TFO_OUTPUTS(real, real), .N = 3);
  assert_refused("input 'inputs' has 2 values, but attr N is 3");
  tfo_neg(s, real, .T = TFO_DOUBLE);
  assert_refused("input 'x' is float, but attr T is double");
  tfo_identity_n(s, TFO_OUTPUTS(real, whole), .T = TFO_DTYPES(TFO_FLOAT, TFO_INT64));
  assert_refused("input 'input'[1] is int32, but attr T is int64 there");
  tfo_sqrt(s, tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "v"));
  assert_refused("tfo_var_read gives a variable's value");
  tfo_logical_not(s, real);
  assert_refused("input 'x' is float, but must be bool");
  tfo_sqrt(s, whole);
  assert_refused("input 'x' is int32, but T must be one of [");
  tfo_mirror_pad(s, real, whole, "WRAP");
  assert_refused("attr 'mode' is \"WRAP\", but it must be one of [\"REFLECT\", \"SYMMETRIC\"]");
  tfo_cast(s, real, (TfoDType)99);
  assert_refused("attr 'DstT': 99 is not a dtype");
  tfo_ensure_shape(s, real, TFO_SHAPE(-2));
  assert_refused("attr 'shape': the shape [-2] has a negative size");
  tfo_split(s, tfo_i32(s, 0), real, INT32_MAX);
  assert_refused("the limit is");
  tfo_neg(s, ((TfoOutput){real.op, 1}));
  assert_refused("has an index that its op has no output for");
  tfo_add_v2(s, tfo_f32s(s, TFO_FLOATS(1, 2)), tfo_f32s(s, TFO_FLOATS(1, 2, 3)), .name = "sum");
  assert_refused("sum (AddV2): ");
}

static void values_of_another_graph_are_refused(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  tfo_f32(s, 1); /* has the same name as the stranger */
  TfoOutput stranger = tfo_f32(other, 2);
  tfo_neg(s, stranger);
  assert_refused("Neg: input 'x' belongs to another graph");
  tfo_no_op(s, .control_inputs = TFO_OPS(stranger.op));
  assert_refused("'Const' belongs to another graph");
  assert_scope_ok(other);
  tfo_scope_free(other);
}

static void lists_of_mixed_types_keep_their_places(void **state) {
  TfoScope *s = *state;
  TfoOutputs copies = tfo_identity_n(s, TFO_OUTPUTS(tfo_i32(s, 1), tfo_str(s, "b")));
  assert_value(s, tfo_at(copies, 1), "string[] \"b\"");
  assert_null(tfo_at(copies, 2).op);
  assert_refused("index 2 is past a list of 2 values");
  TfoOutputs fields = tfo_decode_csv(
      s, tfo_str(s, "1;x"), TFO_OUTPUTS(tfo_i64s(s, TFO_NO_INTS), tfo_strs(s, TFO_NO_STRINGS)),
      .field_delim = ";");
  assert_value(s, tfo_at(fields, 0), "int64[] 1");
  assert_value(s, tfo_at(fields, 1), "string[] \"x\"");
}

static void an_empty_list_names_its_op_and_a_failed_one_does_not(void **state) {
  TfoScope *s = *state;
  TfoOutputs none = tfo_unpack(s, tfo_i32s(s, TFO_NO_INTS), 0);
  assert_int_equal(none.count, 0);
  assert_string_equal(tfo_op_type(tfo_outputs_op(none)), "Unpack");
  tfo_neg(s, tfo_at(none, 0));
  assert_refused("input 'x' was taken from an empty list");
  TfoOutputs failed = tfo_unpack(s, tfo_i32(s, 1), -1);
  assert_refused("attr 'num' is -1, but the least is 0");
  assert_null(tfo_outputs_op(failed));
  assert_null(tfo_at(failed, 0).op);
  tfo_identity_n(s, failed);
  assert_refused("input 'input' is a failed list");
}

static void any_op_is_built_by_name(void **state) {
  TfoScope *s = *state;
  TfoOutputLists x = TFO_OUTPUT_LISTS(TFO_OUTPUTS(tfo_f32(s, 2.5f)));
  TfoAttr to = {"DstT", TFO_ATTR_DTYPE, .dtype = TFO_INT32};
  TfoOp *cast = tfo_op_build(s, "Cast", x, .attrs = TFO_ATTRS(to, {"_note", TFO_ATTR_INT, .i = 7}));
  assert_value(s, tfo_cast_inst(cast).out.y, "int32[] 2");
  assert_int_equal(tfo_op_attr(cast, "_note").i, 7);
  TfoOp *hidden = tfo_op_build(s, "_HostCast", x, .attrs = TFO_ATTRS(to));
  assert_value(s, tfo_at(tfo_op_outputs(hidden), 0), "int32[] 2");

  tfo_op_build(s, "Cast", x, .attrs = TFO_ATTRS(to, {"truncate", TFO_ATTR_BOOL, .b = true}));
  assert_refused("there is no attr 'truncate'; the op has SrcT, DstT, Truncate");
  tfo_op_build(s, "Cast", x, .attrs = TFO_ATTRS({"DstT", TFO_ATTR_INT, .i = 3}));
  assert_refused("attr 'DstT' takes type, but was given int");
  tfo_op_build(s, "Cast", x, .attrs = TFO_ATTRS(to, to));
  assert_refused("given twice");
  tfo_op_build(s, "Cast", x);
  assert_refused("attr 'DstT' has no default");
  tfo_op_build(s, "AddV2", x);
  assert_refused("the op has 2 inputs, but was given 1");
  tfo_op_build(s, "Absent", x);
  assert_scope_fails(s, TFO_NOT_FOUND, "has no op 'Absent'");
}

static void reference_types_pass_and_are_checked(void **state) {
  TfoScope *s = *state;
  TfoOutput variable = tfo_variable_v2(s, TFO_SCALAR, TFO_FLOAT), one = tfo_f32(s, 1);
  assert_true(tfo_output_is_ref(variable));
  assert_int_equal(tfo_output_dtype(variable), TFO_FLOAT);
  assert_value(s, tfo_neg(s, tfo_assign_add(s, tfo_assign(s, variable, one), one)), "float[] -2");
  tfo_assign(s, one, one);
  assert_refused("input 'ref' must be a reference");
}

static void a_view_of_another_type_is_an_error(void **state) {
  TfoScope *s = *state;
  TfoMatMulInst view = tfo_mat_mul_inst(tfo_neg(s, tfo_f32(s, 1)).op);
  assert_null(view.op);
  assert_null(tfo_input_source(view.in.a).op);
  assert_refused("the op is a Neg, and cannot be viewed as a MatMul");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(zero_is_a_value_and_not_the_default),
      both_modes_test(errors_name_the_argument_and_both_sides),
      both_modes_test(values_of_another_graph_are_refused),
      both_modes_test(lists_of_mixed_types_keep_their_places),
      both_modes_test(an_empty_list_names_its_op_and_a_failed_one_does_not),
      both_modes_test(any_op_is_built_by_name),
      graph_test(reference_types_pass_and_are_checked),
      both_modes_test(a_view_of_another_type_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
