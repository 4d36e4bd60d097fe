/* Ragged values outside datasets. */
#include "support/support.h"

static TfoOutput ints(TfoScope *s, TfoInts values) { return tfo_i64s(s, values); }

/* The same value, but not known until it runs. */
static TfoOutput later(TfoScope *s, TfoOutput x) {
  TfoData *one = tfo_data_tensors(s, TFO_OUTPUTS(x));
  TfoOutputs element = tfo_dataset_to_single_element(
      s, tfo_data_handle(tfo_data_zip(s, one, tfo_data_range(s, 0, 1, 1))),
      TFO_DTYPES(tfo_output_dtype(x), TFO_INT64), TFO_SHAPES(TFO_UNKNOWN_SHAPE, TFO_SCALAR));
  return element.data[0];
}

/* [[1, 2], [], [3], []] */
static TfoRagged sample(TfoScope *s) {
  return tfo_ragged(s, ints(s, TFO_INTS(1, 2, 3)), tfo_i32s(s, TFO_INTS(0, 2, 2, 3, 3)));
}

static void rows_have_lengths_and_ids(void **state) {
  TfoScope *s = *state;
  assert_value(s, tfo_ragged_row_lengths(s, sample(s)), "int64[4] [2, 0, 1, 0]");
  assert_value(s, tfo_ragged_row_ids(s, sample(s)), "int64[3] [0, 0, 2]");
  TfoRagged r =
      tfo_ragged_from_lengths(s, ints(s, TFO_INTS(7, 8, 9)), ints(s, TFO_INTS(0, 0, 1, 2)));
  assert_value(s, r.splits.data[0], "int64[5] [0, 0, 0, 1, 3]");
  assert_value(s, tfo_ragged_row_ids(s, r), "int64[3] [2, 3, 3]");
  r = tfo_ragged_from_lengths(s, ints(s, TFO_NO_INTS), ints(s, TFO_NO_INTS));
  assert_value(s, tfo_ragged_row_ids(s, r), "int64[0] []");
  assert_value(s, tfo_shape(s, tfo_ragged_densify(s, r)), "int32[2] [0, 0]");
}

static void a_dense_tensor_is_padded_or_cut(void **state) {
  TfoScope *s = *state;
  assert_value(s, tfo_ragged_densify(s, sample(s)), "int64[4,2] [[1, 2], [0, 0], [3, 0], [0, 0]]");
  assert_value(s,
               tfo_ragged_densify(s, sample(s), .shape = TFO_SHAPE(-1, 1), .fill = tfo_i64(s, 9)),
               "int64[4,1] [[1], [9], [3], [9]]");
  assert_value(s, tfo_ragged_densify(s, sample(s), .shape = TFO_SHAPE(1, 3)),
               "int64[1,3] [[1, 2, 0]]");
  TfoRagged row = {.values = ints(s, TFO_INTS(4, 5))};
  assert_value(s, tfo_ragged_densify(s, row, .shape = TFO_SHAPE(3)), "int64[3] [4, 5, 0]");
  tfo_ragged_densify(s, sample(s), .shape = TFO_SHAPE(3));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, ".shape is [3], but the rank is 2");
  tfo_ragged_densify(s, sample(s), .fill = tfo_f32(s, 0));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, ".fill is float[], but must be int64[]");
}

static void only_trailing_padding_is_cut(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_constant(s, TFO_INT32, TFO_SHAPE(3, 3), (int[]){0, 5, 0, 0, 0, 0, 1, 2, 3});
  TfoRagged r = tfo_ragged_from_dense(s, x, .padding = tfo_i32(s, 0));
  assert_value(s, r.values, "int32[5] [0, 5, 1, 2, 3]");
  assert_value(s, r.splits.data[0], "int64[4] [0, 2, 2, 5]");
  r = tfo_ragged_from_dense(s, x, .lengths = ints(s, TFO_INTS(9, -1, 1)));
  assert_value(s, r.values, "int32[4] [0, 5, 0, 1]");
  assert_value(s, tfo_ragged_from_dense(s, x).splits.data[0], "int64[4] [0, 3, 6, 9]");

  TfoOutput pairs = tfo_constant(s, TFO_INT32, TFO_SHAPE(1, 3, 2), (int[]){1, 0, 0, 2, 0, 0});
  assert_value(s, tfo_ragged_from_dense(s, pairs, .padding = tfo_i32(s, 0)).values,
               "int32[2,2] [[1, 0], [0, 2]]");
  TfoOutput no_columns = tfo_fill(s, tfo_i32s(s, TFO_INTS(2, 0)), tfo_i32(s, 0));
  r = tfo_ragged_from_dense(s, no_columns, .padding = tfo_i32(s, 0));
  assert_value(s, r.splits.data[0], "int64[3] [0, 0, 0]");
  assert_value(s, r.values, "int32[0] []");
  tfo_ragged_from_dense(s, x, .lengths = ints(s, TFO_INTS(1)));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "an item for each row");
}

static void assert_run_fails(TfoScope *s, TfoOutput x, const char *text) {
  TfoTensor *value = NULL;
  TfoError *error = tfo_scope_take_error(s);
  assert_fails(error ? error : try_evaluate(s, x, &value), TFO_INVALID_ARGUMENT, text);
}

static void sparse_values_convert_both_ways(void **state) {
  TfoScope *s = *state;
  TfoSparse sparse = tfo_ragged_to_sparse(s, sample(s));
  assert_value(s, sparse.indices, "int64[3,2] [[0, 0], [0, 1], [2, 0]]");
  assert_value(s, sparse.shape, "int64[2] [4, 2]");
  TfoOutput backwards = tfo_i32s(s, TFO_INTS(0));
  sparse.indices = tfo_reverse_v2(s, sparse.indices, backwards);
  sparse.values = later(s, tfo_reverse_v2(s, sparse.values, backwards));
  assert_value(s, tfo_ragged_densify(s, tfo_ragged_from_sparse(s, sparse)),
               "int64[4,2] [[1, 2], [0, 0], [3, 0], [0, 0]]");
  sparse = tfo_ragged_to_sparse(s, (TfoRagged){.values = ints(s, TFO_INTS(4, 5))});
  assert_value(s, tfo_sparse_densify(s, sparse), "int64[2] [4, 5]");
  assert_run_fails(s, tfo_ragged_from_sparse(s, sparse).values, "must have rank 2");
  TfoOutput gap = later(s, tfo_constant(s, TFO_INT32, TFO_SHAPE(1, 3), (int[]){1, 0, 2}));
  assert_run_fails(s, tfo_ragged_from_sparse(s, tfo_sparse_from_dense(s, gap)).values,
                   "with no gap");
}

static void strings_are_split(void **state) {
  TfoScope *s = *state;
  TfoOutput lines = tfo_strs(s, TFO_STRINGS(" a  b ", "", "c,,d e"));
  TfoRagged r = tfo_ragged_split(s, lines);
  assert_value(s, r.values, "string[4] [\"a\", \"b\", \"c,,d\", \"e\"]");
  assert_value(s, r.splits.data[0], "int64[4] [0, 2, 2, 4]");
  assert_value(s, tfo_ragged_row_lengths(s, tfo_ragged_split(s, lines, .sep = ",")),
               "int64[3] [1, 1, 3]");
  r = tfo_ragged_split(s, tfo_str(s, "a::b::c"), .sep = "::", .maxsplit = 1);
  assert_int_equal(r.splits.count, 0);
  assert_value(s, r.values, "string[2] [\"a\", \"b::c\"]");
  r = tfo_ragged_split(
      s, tfo_reshape(s, tfo_strs(s, TFO_STRINGS("a b", "c")), ints(s, TFO_INTS(2, 1))));
  assert_value(s, tfo_ragged_densify(s, r), "string[2,1,2] [[[\"a\", \"b\"]], [[\"c\", \"\"]]]");
  assert_value(s, tfo_ragged_split(s, tfo_strs(s, TFO_NO_STRINGS)).splits.data[0], "int64[1] [0]");

  r = tfo_ragged_split_characters(s, tfo_strs(s, TFO_STRINGS("n\xc3\xa9", "", "\xff")));
  assert_value(s, tfo_string_length(s, r.values), "int32[3] [1, 2, 3]");
  assert_value(s, r.splits.data[0], "int64[4] [0, 2, 2, 3]");
}

static void splits_that_do_not_fit_are_errors(void **state) {
  TfoScope *s = *state;
  const TfoInts bad[] = {TFO_INTS(1, 3),     TFO_INTS(0, 2),
                         TFO_INTS(0, 4),     TFO_INTS(0, 3, 1, 3),
                         TFO_INTS(0, -1, 3), TFO_INTS(0, INT64_MAX, INT64_MIN, 3)};
  TfoOutput values = ints(s, TFO_INTS(1, 2, 3));
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
    assert_null(tfo_ragged(s, values, ints(s, bad[i])).values.op);
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "row splits must rise from 0");
    TfoRagged by_hand = {values, TFO_OUTPUTS(later(s, ints(s, bad[i])))};
    assert_run_fails(s, tfo_ragged_to_sparse(s, by_hand).indices, "row splits must rise from 0");
  }
  assert_run_fails(s, tfo_ragged(s, values, later(s, ints(s, TFO_NO_INTS))).values,
                   "row splits must");
}

static void ragged_ids_feed_an_embedding(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = "words", table.rows = 4, table.width = 1;
  table.initial = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(4, 1), (float[]){1, 10, 100, 1000});
  TfoEmbedding *e = tfo_embedding_new(s, 4, TFO_EMBEDDING_FEATURES({.table = &table}));
  TfoRagged ids = tfo_ragged_split(s, tfo_strs(s, TFO_STRINGS("1 2 1", "", "3", "")));
  ids.values = tfo_string_to_number(s, ids.values, .out_type = TFO_INT64);
  TfoOutputs sums =
      tfo_embedding_lookup(s, e, TFO_EMBEDDING_INPUTS({.ids = tfo_ragged_to_sparse(s, ids)}));
  assert_value(s, sums.data[0], "float[4,1] [[120], [0], [1000], [0]]");
}

static void gradients_pass_through_padding(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(2, 2), (float[]){1, 2, 3, 4});
  TfoRagged r = tfo_ragged_from_dense(s, x, .lengths = later(s, ints(s, TFO_INTS(2, 1))));
  TfoOutput y = tfo_square(s, tfo_ragged_densify(s, r));
  assert_value(s, tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS).data[0],
               "float[2,2] [[2, 4], [6, 0]]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(rows_have_lengths_and_ids),
      both_modes_test(a_dense_tensor_is_padded_or_cut),
      both_modes_test(only_trailing_padding_is_cut),
      both_modes_test(sparse_values_convert_both_ways),
      both_modes_test(strings_are_split),
      both_modes_test(splits_that_do_not_fit_are_errors),
      eager_test(ragged_ids_feed_an_embedding),
      graph_test(gradients_pass_through_padding),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
