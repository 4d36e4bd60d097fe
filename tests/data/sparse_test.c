#include "support/support.h"

#define INT64S(s, shape, ...) tfo_constant(s, TFO_INT64, shape, (int64_t[]){__VA_ARGS__})

static const TfoDType forms[] = {TFO_STRING, TFO_VARIANT};
static const char matrix_text[] = "float[3,3] [[0, 1, 0], [0, 0, 0], [2, 0, 3]]";

/* Its indices are out of order, and its second row is empty. */
static TfoSparse matrix(TfoScope *s) {
  return tfo_sparse(s, INT64S(s, TFO_SHAPE(3, 2), 2, 2, 0, 1, 2, 0),
                    tfo_f32s(s, TFO_FLOATS(3, 1, 2)), tfo_i64s(s, TFO_INTS(3, 3)));
}

static void densify_takes_indices_in_any_order(void **state) {
  TfoScope *s = *state;
  TfoOutput dense = tfo_sparse_densify(s, matrix(s));
  assert_int_equal(tfo_output_shape(dense).dims[1], 3);
  assert_value(s, dense, matrix_text);
  assert_value(s, tfo_sparse_densify(s, matrix(s), .fill = tfo_f32(s, 9)),
               "float[3,3] [[9, 1, 9], [9, 9, 9], [2, 9, 3]]");
}

static void a_repeated_index_cannot_be_densified(void **state) {
  TfoScope *s = *state;
  TfoSparse twice = {INT64S(s, TFO_SHAPE(3, 1), 1, 0, 1), tfo_f32s(s, TFO_FLOATS(1, 2, 3)),
                     tfo_i64s(s, TFO_INTS(2))};
  TfoTensor *value;
  assert_fails(try_evaluate(s, tfo_sparse_densify(s, twice), &value), TFO_INVALID_ARGUMENT,
               "is repeated");
}

static void from_dense_keeps_what_is_not_zero(void **state) {
  TfoScope *s = *state;
  TfoSparse sparse = tfo_sparse_from_dense(s, tfo_sparse_densify(s, matrix(s)));
  assert_value(s, sparse.indices, "int64[3,2] [[0, 1], [2, 0], [2, 2]]");
  assert_value(s, sparse.values, "float[3] [1, 2, 3]");
  assert_value(s, sparse.shape, "int64[2] [3, 3]");
  TfoSparse words = tfo_sparse_from_dense(s, tfo_strs(s, TFO_STRINGS("", "a", "")));
  assert_value(s, words.indices, "int64[1,1] [[1]]");
  assert_value(s, tfo_sparse_densify(s, words), "string[3] [\"\", \"a\", \"\"]");
  TfoSparse flags =
      tfo_sparse_from_dense(s, tfo_constant(s, TFO_BOOL, TFO_SHAPE(2), (bool[]){0, 1}));
  assert_value(s, tfo_sparse_densify(s, flags), "bool[2] [false, true]");
}

static void from_ids_keeps_zero_and_drops_padding(void **state) {
  TfoScope *s = *state;
  TfoSparse bags = tfo_sparse_from_ids(s, INT64S(s, TFO_SHAPE(3, 2), 0, 7, -1, -1, -1, 4));
  assert_value(s, bags.indices, "int64[3,2] [[0, 0], [0, 1], [2, 1]]");
  assert_value(s, bags.values, "int64[3] [0, 7, 4]");
  assert_value(s, bags.shape, "int64[2] [3, 2]");
  TfoSparse single = tfo_sparse_from_ids(s, tfo_i32s(s, TFO_INTS(5, -1, 0)));
  assert_value(s, single.indices, "int64[2,2] [[0, 0], [2, 0]]");
  assert_value(s, single.values, "int32[2] [5, 0]");
  assert_value(s, single.shape, "int64[2] [3, 1]");
  tfo_sparse_from_ids(s, tfo_f32s(s, TFO_FLOATS(1)));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "vector or matrix, not float[1]");
  tfo_sparse_from_ids(s, tfo_i64(s, 1));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "not int64[]");
}

static TfoSparse from_ids_of_unknown_rank(TfoScope *s, TfoOutput ids) {
  return tfo_sparse_from_ids(s, tfo_placeholder_with_default(s, ids, TFO_UNKNOWN_SHAPE));
}

static void from_ids_needs_no_static_rank(void **state) {
  TfoScope *s = *state;
  assert_value(s, from_ids_of_unknown_rank(s, tfo_i32s(s, TFO_INTS(5, -1, 0))).shape,
               "int64[2] [3, 1]");
  assert_value(s, from_ids_of_unknown_rank(s, INT64S(s, TFO_SHAPE(1, 2), -1, 7)).indices,
               "int64[1,2] [[0, 1]]");
  TfoTensor *value;
  TfoSparse cube = from_ids_of_unknown_rank(s, INT64S(s, TFO_SHAPE(1, 1, 1), 7));
  assert_fails(try_evaluate(s, cube.values, &value), TFO_INVALID_ARGUMENT, "vector_or_matrix");
}

static void a_scalar_can_be_sparse(void **state) {
  TfoScope *s = *state;
  assert_value(s, tfo_sparse_from_dense(s, tfo_i32(s, 5)).values, "int32[1] [5]");
  assert_value(s, tfo_sparse_densify(s, tfo_sparse_from_dense(s, tfo_i32(s, 5))), "int32[] 5");
  assert_value(s, tfo_sparse_densify(s, tfo_sparse_from_dense(s, tfo_i32(s, 0))), "int32[] 0");
}

static void serializing_goes_both_ways_in_each_form(void **state) {
  TfoScope *s = *state;
  for (int i = 0; i < 2; i++) {
    TfoOutput whole = tfo_sparse_serialize(s, matrix(s), forms[i]);
    TfoOutput rows = tfo_sparse_serialize_rows(s, matrix(s), forms[i]);
    assert_int_equal(tfo_output_dtype(whole), forms[i]);
    assert_value(s, tfo_sparse_densify(s, tfo_sparse_deserialize(s, whole, TFO_FLOAT)),
                 matrix_text);
    assert_value(s, tfo_sparse_densify(s, tfo_sparse_deserialize(s, rows, TFO_FLOAT)), matrix_text);
    TfoOutput nested = tfo_reshape(s, rows, tfo_i32s(s, TFO_INTS(3, 1, 3)));
    assert_value(s, tfo_sparse_deserialize(s, nested, TFO_FLOAT).indices,
                 "int64[3,3] [[0, 0, 1], [2, 0, 0], [2, 0, 2]]");
  }
}

/* Element n is a vector of n + 1 whose last item is n + 1. */
static void make_sparse(TfoScope *s, TfoOutputs n, void *user) {
  TfoOutput size = tfo_add_v2(s, n.data[0], tfo_i64s(s, TFO_INTS(1)));
  TfoOutput index = tfo_reshape(s, n.data[0], tfo_i32s(s, TFO_INTS(1, 1)));
  TfoSparse sparse = tfo_sparse(s, index, size, size);
  TfoOutput packed = tfo_sparse_serialize(s, sparse, *(const TfoDType *)user);
  assert_int_equal(tfo_op_control_inputs(packed.op).count, 0);
  tfo_function_return(s, TFO_OUTPUTS(packed));
}

static void densify(TfoScope *s, TfoOutputs packed, void *user) {
  (void)user;
  TfoSparse sparse = tfo_sparse_deserialize(s, packed.data[0], TFO_INT64);
  tfo_function_return(s, TFO_OUTPUTS(tfo_sparse_densify(s, sparse)));
}

static void a_batch_of_elements_takes_the_largest_shape(void **state) {
  TfoScope *s = *state;
  for (int i = 0; i < 2; i++) {
    TfoData *data = tfo_data_map(s, tfo_data_range(s, 0, 3, 1), make_sparse, (void *)&forms[i]);
    data = tfo_data_map(s, tfo_data_batch(s, data, 3), densify, NULL);
    TfoOutputs only = tfo_dataset_to_single_element(s, tfo_data_handle(data), tfo_data_dtypes(data),
                                                    tfo_data_shapes(data));
    assert_value(s, tfo_at(only, 0), "int64[3,3] [[1, 0, 0], [0, 2, 0], [0, 0, 3]]");
  }
}

static void what_is_known_to_be_wrong_fails_at_the_call(void **state) {
  TfoScope *s = *state;
  TfoOutput index = INT64S(s, TFO_SHAPE(1, 2), 0, 3), one = tfo_f32s(s, TFO_FLOATS(1));
  const struct {
    TfoSparse parts;
    const char *text;
  } cases[] = {
      {{index, one, tfo_i64s(s, TFO_INTS(1, 3))}, "indices[0, 1] is 3, and the size is 3"},
      {{INT64S(s, TFO_SHAPE(1, 1), -1), one, tfo_i64s(s, TFO_INTS(3))}, "is -1"},
      {{index, one, tfo_i64s(s, TFO_INTS(1, -4))}, "negative size -4"},
      {{index, one, tfo_i64s(s, TFO_INTS(INT64_MAX, 4))}, "overflows"},
      {{index, one, tfo_i64s(s, TFO_INTS(4))}, "must have shape [2], not [1]"},
      {{index, tfo_f32s(s, TFO_FLOATS(1, 2)), tfo_i64s(s, TFO_INTS(4, 4))}, "the values of"},
      {{index, one, tfo_i32s(s, TFO_INTS(4, 4))}, "must be int64"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
    TfoSparse parts = cases[i].parts;
    assert_null(tfo_sparse(s, parts.indices, parts.values, parts.shape).values.op);
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, cases[i].text);
  }
  tfo_sparse_serialize(s, matrix(s), TFO_FLOAT);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "string or variant, not float");
  tfo_sparse_serialize_rows(s, tfo_sparse_from_dense(s, one), TFO_STRING);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "rank must be 2 or more");
  tfo_sparse_deserialize(s, tfo_strs(s, TFO_STRINGS("a", "b")), TFO_FLOAT);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "[..., 3], not [2]");
  tfo_sparse_densify(s, matrix(s), .fill = one);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "fill must be a scalar");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(densify_takes_indices_in_any_order),
      both_modes_test(a_repeated_index_cannot_be_densified),
      both_modes_test(from_dense_keeps_what_is_not_zero),
      both_modes_test(from_ids_keeps_zero_and_drops_padding),
      graph_test(from_ids_needs_no_static_rank),
      both_modes_test(a_scalar_can_be_sparse),
      both_modes_test(serializing_goes_both_ways_in_each_form),
      both_modes_test(a_batch_of_elements_takes_the_largest_shape),
      both_modes_test(what_is_known_to_be_wrong_fails_at_the_call),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
