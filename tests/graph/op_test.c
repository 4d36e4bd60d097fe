#include <stdlib.h>
#include <string.h>

#include "support/support.h"

#define assert_printed(print, value, text)               \
  do {                                                   \
    char printed[512] = "";                              \
    FILE *file = fmemopen(printed, sizeof printed, "w"); \
    print(value, file);                                  \
    fclose(file);                                        \
    assert_string_equal(printed, text "\n");             \
  } while (0)

static void an_op_prints_as_one_line(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1, 2), .name = "x");
  TfoOutput w = tfo_placeholder(s, TFO_FLOAT, .name = "w");
  TfoOp *first = tfo_no_op(s, .name = "first");
  TfoOutput y = tfo_mat_mul(tfo_scope_with_device(s, "/cpu:0"), x, w, .transpose_b = true,
                            .name = "y", .control_inputs = TFO_OPS(first));
  assert_printed(tfo_op_print, y.op,
                 "y = MatMul(x, w, ^first) {transpose_b=true, T=float} on /cpu:0 -> float[?,?]");
  assert_printed(tfo_op_print, w.op, "w = Placeholder() {dtype=float} -> float[*]");

  TfoSqueezeAttrs attrs = TFO_SQUEEZE_DEFAULTS;
  assert_printed(tfo_squeeze_attrs_print, &attrs, "Squeeze {}");
  attrs.squeeze_dims = TFO_INTS(0, -1);
  attrs.name = "a\"b";
  attrs.control_inputs = TFO_OPS(first);
  assert_printed(tfo_squeeze_attrs_print, &attrs,
                 "Squeeze {squeeze_dims=[0, -1], name=\"a\\\"b\", control_inputs=[first]}");
}

static void attrs_of_every_kind_read_back(void **state) {
  TfoScope *s = *state;
  TfoTensor *tensor = NULL;
  assert_ok(tfo_tensor_new(TFO_INT32, TFO_SCALAR, (int32_t[]){5}, &tensor));
  TfoAttrs attrs =
      TFO_ATTRS({"_f", TFO_ATTR_FLOAT, .f = 0.5f}, {"_bytes", TFO_ATTR_BYTES, .bytes = {"a\0b", 3}},
                {"_shape", TFO_ATTR_SHAPE, .shape = TFO_SHAPE(-1, 0)},
                {"_tensor", TFO_ATTR_TENSOR, .tensor = tensor},
                {"_floats", TFO_ATTR_FLOATS, .floats = TFO_FLOATS(1, 2)},
                {"_bools", TFO_ATTR_BOOLS, .bools = TFO_BOOLS(false, true)},
                {"_dtypes", TFO_ATTR_DTYPES, .dtypes = TFO_DTYPES(TFO_HALF)},
                {"_strings", TFO_ATTR_STRINGS, .strings = TFO_STRINGS("", "b")},
                {"_shapes", TFO_ATTR_SHAPES, .shapes = TFO_SHAPES(TFO_UNKNOWN_SHAPE, TFO_SCALAR)});
  TfoOp *op =
      tfo_op_build(s, "LeakyRelu", TFO_OUTPUT_LISTS(TFO_OUTPUTS(tfo_f32(s, 1))), .attrs = attrs);
  tfo_tensor_free(tensor);
  assert_int_equal(tfo_op_attrs(op).count, 2 + attrs.count);
  assert_true(tfo_op_attr(op, "alpha").f == 0.2f);
  assert_int_equal(tfo_op_attr(op, "T").dtype, TFO_FLOAT);
  assert_int_equal(tfo_op_attr(op, "beta").kind, TFO_ATTR_NONE);
  for (size_t i = 0; i < attrs.count; i++)
    assert_int_equal(tfo_op_attr(op, attrs.data[i].name).kind, attrs.data[i].kind);
  assert_true(tfo_op_attr(op, "_f").f == 0.5f);
  assert_memory_equal(tfo_op_attr(op, "_bytes").bytes.data, "a\0b", 4);
  assert_memory_equal(tfo_op_attr(op, "_shape").shape.dims, ((int64_t[]){-1, 0}), 16);
  assert_true(element(tfo_op_attr(op, "_tensor").tensor, 0) == 5);
  assert_true(tfo_op_attr(op, "_floats").floats.data[1] == 2);
  assert_true(tfo_op_attr(op, "_bools").bools.data[1]);
  assert_int_equal(tfo_op_attr(op, "_dtypes").dtypes.data[0], TFO_HALF);
  assert_string_equal(tfo_op_attr(op, "_strings").strings.data[1], "b");
  assert_int_equal(tfo_op_attr(op, "_shapes").shapes.data[0].rank, -1);
  assert_int_equal(tfo_op_attr(op, "_shapes").shapes.data[1].rank, 0);
}

static void a_graph_is_walked_both_ways(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(1, 2, 3));
  TfoOutput square = tfo_mul(s, x, x), sum = tfo_add_v2(s, square, x);
  TfoOp *order[] = {x.op, square.op, sum.op, NULL}, *op = NULL;
  for (int i = 0; i < 4; i++) assert_ptr_equal(op = tfo_scope_next_op(s, op), order[i]);
  assert_ptr_equal(tfo_op_inputs(sum.op).data[0].op, square.op);
  assert_int_equal(tfo_output_shape(sum).dims[0], 3);

  TfoInput readers[3] = {{NULL, 0}};
  assert_int_equal(tfo_output_consumers(x, readers, 2), 3);
  assert_true(readers[0].op == square.op && readers[0].index == 0);
  assert_true(readers[1].op == square.op && readers[1].index == 1 && !readers[2].op);
  assert_int_equal(tfo_output_consumers(sum, NULL, 0), 0);
}

static void constants_are_evaluated_without_a_session(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(2, 3), .name = "x");
  TfoTensor *value = NULL;
  assert_ok(tfo_output_value(tfo_mul(s, tfo_shape(s, x), tfo_i32(s, 2)), &value));
  assert_tensor(value, "int32[2] [4, 6]");
  assert_fails(tfo_output_value(tfo_neg(s, x), &value), TFO_FAILED_PRECONDITION, "not a constant");
  assert_fails(tfo_output_value(tfo_random_uniform(s, tfo_shape(s, x), TFO_FLOAT), &value),
               TFO_FAILED_PRECONDITION, "not a constant");
  assert_fails(tfo_output_value(tfo_placeholder_with_default(s, tfo_f32(s, 1), TFO_SCALAR), &value),
               TFO_FAILED_PRECONDITION, "not a constant");
  assert_null(value);
}

static void control_outputs_are_the_ops_that_wait(void **state) {
  TfoScope *s = *state;
  TfoOp *many[300], *found[3] = {NULL};
  for (size_t i = 0; i < 300; i++) many[i] = tfo_no_op(s);
  TfoOp *first = tfo_no_op(s, .control_inputs = TFO_OPS(many[7]));
  TfoOp *second = tfo_no_op(s, .control_inputs = ((TfoOps){many, 300}));
  TfoOp *third = tfo_no_op(s, .name = "a/controls", .control_inputs = TFO_OPS(many[7], first));
  tfo_no_op(s, .control_inputs = TFO_OPS(third));
  assert_int_equal(tfo_op_control_outputs(many[7], found, 2), 3);
  assert_true(found[0] == first && found[1] == second && !found[2]);
  assert_int_equal(tfo_op_control_outputs(many[299], found, 3), 1);
  assert_ptr_equal(found[0], second);
  assert_int_equal(tfo_op_control_outputs(first, NULL, 9), 1);
  assert_int_equal(tfo_op_control_outputs(second, found, 3), 0);
  assert_int_equal(tfo_op_control_outputs(NULL, found, 3), 0);
}

static bool has_cpu_kernel(const TfoRegisteredOp *op, TfoDType dtype) {
  for (size_t i = 0; i < op->kernels.count; i++) {
    const TfoRegisteredKernel *kernel = &op->kernels.data[i];
    if (strcmp(kernel->device, "CPU") == 0 && kernel->constraints.count == 1 &&
        strcmp(kernel->constraints.data[0].name, "T") == 0 &&
        kernel->constraints.data[0].dtypes.data[0] == dtype)
      return true;
  }
  return false;
}

static void the_registry_gives_definitions_and_kernels(void **state) {
  (void)state;
  assert_memory_equal(tfo_engine_version(), "2.", 2);
  TfoRegistry *registry;
  assert_ok(tfo_registry_read(&registry));
  const TfoRegisteredOp *concat = tfo_registry_find(registry, "ConcatV2");
  TfoRegisteredArg values = concat->inputs.data[0];
  assert_string_equal(values.name, "values");
  assert_string_equal(values.type_attr, "T");
  assert_string_equal(values.count_attr, "N");
  assert_true(values.is_list && !values.is_ref && !concat->inputs.data[1].is_list);
  TfoRegisteredAttr count = concat->attrs.data[0], index_type = concat->attrs.data[2];
  assert_true(count.kind == TFO_ATTR_INT && count.minimum == 2 && !count.default_value.kind);
  assert_true(index_type.default_value.dtype == TFO_INT32 && index_type.allowed.dtypes.count == 2);
  assert_true(index_type.minimum == INT64_MIN && !concat->is_stateful && !concat->deprecation);
  assert_memory_equal(concat->op_def.data, "\n\bConcatV2", 10);
  assert_true(has_cpu_kernel(tfo_registry_find(registry, "Sin"), TFO_FLOAT));
  assert_false(has_cpu_kernel(tfo_registry_find(registry, "Sin"), TFO_INT32));
  assert_true(tfo_registry_find(registry, "Assign")->inputs.data[0].is_ref);
  assert_true(tfo_registry_find(registry, "RandomUniform")->is_stateful);
  assert_non_null(strstr(tfo_registry_find(registry, "TopK")->deprecation, "TopKV2"));

  size_t total = 1;
  for (const TfoRegisteredOp *op; (op = tfo_registry_op(registry, total)); total++)
    assert_true(strcmp(tfo_registry_op(registry, total - 1)->type, op->type) < 0);
  assert_true(total > 1400);
  assert_null(tfo_registry_find(registry, "NoSuchOp"));
  assert_null(tfo_registry_find(registry, NULL));
  assert_null(tfo_registry_find(NULL, "Sin"));
  assert_null(tfo_registry_op(NULL, 0));
  assert_fails(tfo_registry_read(NULL), TFO_INVALID_ARGUMENT, "NULL");
  tfo_registry_free(registry);
  tfo_registry_free(NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(an_op_prints_as_one_line),
      both_modes_test(attrs_of_every_kind_read_back),
      both_modes_test(a_graph_is_walked_both_ways),
      graph_test(constants_are_evaluated_without_a_session),
      graph_test(control_outputs_are_the_ops_that_wait),
      cmocka_unit_test(the_registry_gives_definitions_and_kernels),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
