/* Components by name, and those that are sparse or ragged, through the steps. */
#include "data/reader.h"

static void assert_names(const TfoData *d, TfoStrings expected) {
  TfoStrings names = tfo_data_names(d);
  assert_int_equal(names.count, expected.count);
  for (size_t i = 0; i < names.count; i++)
    assert_string_equal(names.data[i] ? names.data[i] : "-", expected.data[i]);
}

/* 1:10 2:20 3:30 */
static TfoData *prices(TfoScope *s) {
  return tfo_data_slices(
      s, TFO_OUTPUTS(tfo_data_named(s, "id", tfo_i64s(s, TFO_INTS(1, 2, 3))),
                     tfo_data_named(s, "price", tfo_i64s(s, TFO_INTS(10, 20, 30)))));
}

static void reprice(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  TfoOutput price = tfo_data_get(s, e, "price");
  e = tfo_data_set(s, e, "price", tfo_add_v2(s, price, tfo_data_get(s, e, "id")));
  tfo_function_return(s, tfo_data_set(s, e, "old", price));
}

static void drop_id(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  tfo_function_return(s, tfo_data_drop(s, e, "id"));
}

static void a_callback_replaces_adds_and_drops_by_name(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_map(s, prices(s), reprice, NULL);
  assert_names(d, TFO_STRINGS("id", "price", "old"));
  assert_elements(s, d, "1:11:10 2:22:20 3:33:30");
  assert_names(tfo_data_map(s, d, drop_id, NULL), TFO_STRINGS("price", "old"));
  d = tfo_data_select(s, d, TFO_STRINGS("old", "id"));
  assert_elements(s, d, "10:1 20:2 30:3");
  assert_int_equal(tfo_data_find(d, "id"), 1);
  assert_int_equal(tfo_data_find(d, "price"), -1);
}

static void swap_and_square(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(e.data[1], tfo_square(s, e.data[0])));
}

static void twice(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  tfo_data_return(s, tfo_data_repeat(s, tfo_data_tensors(s, e), 2));
}

static void is_dear(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_greater(s, tfo_data_get(s, e, "price"), tfo_i64(s, 10))));
}

static void names_pass_through_every_step(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_filter(s, tfo_data_flat_map(s, prices(s), twice, NULL), is_dear, NULL);
  d = tfo_data_unbatch(s, tfo_data_padded_batch(s, tfo_data_batch(s, d, 1), 2));
  d = tfo_data_interleave(s, tfo_data_unbatch(s, d), twice, NULL, 1);
  d = tfo_data_cache(s, tfo_data_shuffle(s, tfo_data_shard(s, d, 4, 0), 1));
  d = tfo_data_prefetch(s, tfo_data_concatenate(s, d, tfo_data_take(s, prices(s), 1)), 1);
  d = tfo_data_adopt(s,
                     tfo_take_dataset(s, tfo_data_handle(d), tfo_i64(s, 9), tfo_data_dtypes(d),
                                      tfo_data_shapes(d)),
                     TFO_NO_SPECS);
  assert_names(d, TFO_STRINGS("id", "price"));
  assert_elements(s, d, "2:20 3:30 1:10");
  assert_names(tfo_data_map(s, d, swap_and_square, NULL), TFO_STRINGS("price", "-"));
  assert_names(tfo_data_enumerate(s, d, .name = "row"), TFO_STRINGS("row", "id", "price"));

  TfoData *renamed = tfo_data_with_names(s, d, TFO_STRINGS(NULL, "cost"));
  assert_names(renamed, TFO_STRINGS("-", "cost"));
  assert_names(d, TFO_STRINGS("id", "price"));
  assert_names(tfo_data_concatenate(s, d, renamed), TFO_STRINGS("id", "-"));
}

static void a_name_that_is_absent_or_repeated_is_refused(void **state) {
  TfoScope *s = *state;
  TfoData *d = prices(s);
  assert_null(tfo_data_select(s, d, TFO_STRINGS("Price")));
  assert_scope_fails(s, TFO_NOT_FOUND, "no component is named 'Price'; there are 'id', 'price'");
  assert_null(tfo_data_filter(s, numbers(s, 3), is_dear, NULL));
  assert_scope_fails(s, TFO_NOT_FOUND, "none has a name");
  TfoData *both = tfo_data_zip(s, d, d);
  assert_elements(s, tfo_data_take(s, both, 1), "1:10:1:10");
  assert_int_equal(tfo_data_find(both, "id"), -1);
  assert_refused(s, tfo_data_filter(s, both, is_dear, NULL),
                 "several components are named 'price'");
  assert_refused(s, tfo_data_with_names(s, d, TFO_STRINGS("a")), "1 names for 2 components");
  assert_refused(s, tfo_data_with_names(s, d, TFO_STRINGS("a", "a")), "'a' is given twice");
}

/* For n: "row", the numbers from 1 to n, as a dense, a sparse and a ragged vector. */
static void three_kinds(TfoScope *s, TfoOutputs n, void *user) {
  (void)user;
  TfoOutput one = tfo_i64(s, 1), row = tfo_range(s, one, tfo_add_v2(s, n.data[0], one), one);
  TfoOutputs e = tfo_data_set(s, TFO_NO_OUTPUTS, "dense", row);
  e = tfo_data_set_sparse(s, e, "sparse", tfo_sparse_from_dense(s, row));
  tfo_function_return(s, tfo_data_set_ragged(s, e, "ragged", (TfoRagged){.values = row}));
}

static void densify(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  e = tfo_data_set(s, e, "sparse", tfo_sparse_densify(s, tfo_data_get_sparse(s, e, "sparse")));
  TfoOutput rows =
      tfo_ragged_densify(s, tfo_data_get_ragged(s, e, "ragged"), .fill = tfo_i64(s, -1));
  tfo_function_return(s, tfo_data_set(s, e, "ragged", rows));
}

static TfoData *shown(TfoScope *s, const TfoData *d) { return tfo_data_map(s, d, densify, NULL); }

static TfoData *rows_up_to(TfoScope *s, int64_t count) {
  return tfo_data_map(s, numbers(s, count), three_kinds, NULL);
}

static TfoData *uneven(TfoScope *s, const TfoData *d) {
  return tfo_data_select(s, d, TFO_STRINGS("sparse", "ragged"));
}

static void a_padded_batch_stacks_sparse_and_ragged_components(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_padded_batch(s, rows_up_to(s, 3), 2);
  assert_elements(s, shown(s, d), "[[0], [1]]:[[0], [1]]:[[-1], [1]] [[1, 2]]:[[1, 2]]:[[1, 2]]");
  assert_elements(s, shown(s, tfo_data_padded_batch(s, uneven(s, d), 2)),
                  "[[[0, 0], [1, 0]], [[1, 2], [0, 0]]]:[[[-1, -1], [1, -1]], [[1, 2], [-1, -1]]]");
  d = tfo_data_padded_batch(s, rows_up_to(s, 2), 2,
                            .shapes = TFO_SHAPES(TFO_SHAPE(2), TFO_UNKNOWN_SHAPE, TFO_SHAPE(-1)),
                            .fill = TFO_OUTPUTS(tfo_i64(s, 9), {0}, {0}));
  assert_elements(s, shown(s, d), "[[9, 9], [1, 9]]:[[0], [1]]:[[-1], [1]]");
  assert_refused(
      s,
      tfo_data_padded_batch(s, rows_up_to(s, 2), 2,
                            .shapes = TFO_SHAPES(TFO_SHAPE(2), TFO_SHAPE(5), TFO_SHAPE(-1))),
      "component 1: it is sparse, and is not padded");
}

static TfoOutput matrix(TfoScope *s) {
  return tfo_constant(s, TFO_INT64, TFO_SHAPE(4, 2), (int64_t[]){1, 2, 0, 0, 3, 0, 0, 0});
}

static TfoOutputs whole_values(TfoScope *s, TfoDType form) {
  TfoOutput sparse = tfo_sparse_serialize(s, tfo_sparse_from_dense(s, matrix(s)), form);
  TfoRagged ragged = tfo_ragged_from_dense(s, matrix(s), .padding = tfo_i64(s, 0));
  return tfo_data_set_ragged(s, tfo_data_set(s, TFO_NO_OUTPUTS, "sparse", sparse), "ragged",
                             ragged);
}

static void unbatch_and_slices_split_a_whole_value_into_its_rows(void **state) {
  TfoScope *s = *state;
  const char *rows = "[1, 2]:[1, 2] [0, 0]:[] [3, 0]:[3] [0, 0]:[]";
  for (int i = 0; i < 2; i++) {
    TfoOutputs whole = whole_values(s, i ? TFO_STRING : TFO_VARIANT);
    assert_elements(s, shown(s, tfo_data_slices(s, whole)), rows);
    assert_elements(s, shown(s, tfo_data_unbatch(s, tfo_data_tensors(s, whole))), rows);
  }
  TfoData *batches = tfo_data_batch(s, tfo_data_slices(s, whole_values(s, TFO_VARIANT)), 3);
  assert_elements(s, shown(s, tfo_data_unbatch(s, batches)), rows);
  assert_elements(s, shown(s, tfo_data_unbatch(s, tfo_data_padded_batch(s, batches, 2))),
                  "[[1, 2], [0, 0], [3, 0]]:[[1, 2], [-1, -1], [3, -1]] [[0, 0]]:[]");
  assert_refused(s, tfo_data_unbatch(s, rows_up_to(s, 2)),
                 "component 1 is a sparse value of rank 1, which has no rows");
}

static void give_sparse(TfoScope *s, TfoOutputs none, void *user) {
  (void)none, (void)user;
  TfoSparse sparse = tfo_sparse_from_dense(s, matrix(s));
  tfo_function_return(s, TFO_OUTPUTS(tfo_sparse_serialize(s, sparse, TFO_VARIANT)));
}

static void call_for_sparse(TfoScope *s, TfoOutputs e, void *user) {
  (void)e;
  TfoFunction *f = tfo_function(s, "sparse", TFO_NO_SPECS, give_sparse, user);
  tfo_function_return(s, tfo_function_call(s, f, TFO_NO_OUTPUTS));
}

static void count_one(TfoScope *s, TfoOutputs count, TfoOutputs e, void *user) {
  (void)e, (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, count.data[0], tfo_i64(s, 1))));
}

static void a_sparse_value_is_known_behind_a_call_and_a_raw_op(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_map(s, numbers(s, 2), call_for_sparse, NULL);
  TfoOutput raw =
      tfo_ignore_errors_dataset(s, tfo_data_handle(d), tfo_data_dtypes(d), tfo_data_shapes(d));
  d = tfo_data_unbatch(s, tfo_data_adopt(s, raw, TFO_NO_SPECS));
  assert_value(s, tfo_data_reduce(s, d, TFO_OUTPUTS(tfo_i64(s, 0)), count_one, NULL).data[0],
               "int64[] 8");
}

static void a_sparse_component_keeps_its_static_shape(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_batch(s, tfo_data_slices(s, whole_values(s, TFO_VARIANT)), 2,
                              .drop_remainder = true);
  TfoShapes shapes = tfo_data_shapes(shown(s, d));
  assert_scope_ok(s);
  assert_memory_equal(shapes.data[0].dims, ((int64_t[]){2, 2}), 2 * sizeof(int64_t));
  assert_memory_equal(shapes.data[1].dims, ((int64_t[]){2, -1}), 2 * sizeof(int64_t));
}

static void dense_as_ragged(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  tfo_function_return(s,
                      TFO_OUTPUTS(tfo_ragged_row_lengths(s, tfo_data_get_ragged(s, e, "dense"))));
}

static void dense_row(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_data_get(s, e, "dense")));
}

static void a_ragged_batch_keeps_the_length_of_each_row(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_ragged_batch(s, rows_up_to(s, 4), 3);
  assert_elements(s, tfo_data_map(s, d, dense_as_ragged, NULL), "[0, 1, 2] [3]");
  assert_elements(s, tfo_data_map(s, tfo_data_unbatch(s, d), dense_row, NULL),
                  "[] [1] [1, 2] [1, 2, 3]");
}

static void names_come_out_of_the_iterator(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_csv(s, text_file(s, "rows.csv", "n,unread\n2,0\n1,0\n"),
                            TFO_DTYPES(TFO_INT64), .names = TFO_STRINGS("n"));
  assert_int_equal(tfo_data_find(tfo_data_batch(s, d, 2), "n"), 0);
  d = tfo_data_ragged_batch(s, tfo_data_map(s, d, three_kinds, NULL), 2);
  Reader r = reader_start(s, d);
  TfoOutputs batch = r.session ? tfo_data_inputs(r.iterator) : tfo_data_pull(s, r.iterator).values;
  TfoOutput rows = tfo_ragged_densify(s, tfo_data_get_ragged(s, batch, "dense"));
  TfoOutput sum =
      tfo_add_v2(s, rows, tfo_sparse_densify(s, tfo_data_get_sparse(s, batch, "sparse")));
  TfoTensor *value;
  bool more;
  assert_ok(r.session ? tfo_data_run(r.iterator, r.session, TFO_NO_FEEDS, TFO_OUTPUTS(sum),
                                     TFO_NO_OPS, &value, &more)
                      : tfo_output_value(sum, &value));
  assert_tensor(value, "int64[2,2] [[2, 4], [2, 0]]");
  tfo_session_free(r.session);
}

static void ragged_values_join_however_they_are_held(void **state) {
  TfoScope *s = *state;
  TfoData *whole = tfo_data_tensors(s, whole_values(s, TFO_VARIANT));
  TfoData *batched = tfo_data_batch(s, uneven(s, rows_up_to(s, 2)), 2);
  assert_elements(s, shown(s, tfo_data_concatenate(s, batched, whole)),
                  "[[0], [1]]:[[-1], [1]] "
                  "[[1, 2], [0, 0], [3, 0], [0, 0]]:[[1, 2], [-1, -1], [3, -1], [-1, -1]]");
  assert_refused(
      s, tfo_data_concatenate(s, whole, uneven(s, rows_up_to(s, 2))),
      "component 1 is ragged int64 of depth 1 in the first dataset, but ragged int64 of depth 0");
}

static void sparse_and_ragged_buffers_are_saved_and_stored(void **state) {
  TfoScope *s = *state;
  TfoData *rows = uneven(s, rows_up_to(s, 4));
  TfoData *d = shown(s, tfo_data_prefetch(s, tfo_data_cache(s, tfo_data_shuffle(s, rows, 1)), 2));
  Reader r = reader_start(s, d);
  assert_next(r, 2, "[]:[] [1]:[1]");
  assert_ok(tfo_data_save(r.iterator, r.session, scratch_path("position")));
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_ok(tfo_data_restore(r.iterator, r.session, scratch_path("position")));
  assert_next(r, EVERYTHING, "[1, 2]:[1, 2] [1, 2, 3]:[1, 2, 3]");
  tfo_session_free(r.session);

  d = tfo_data_snapshot(s, tfo_data_batch(s, rows, 2), scratch_path("kept"));
  for (int pass = 0; pass < 2; pass++)
    assert_elements(s, shown(s, d),
                    "[[0], [1]]:[[-1], [1]] [[1, 2, 0], [1, 2, 3]]:[[1, 2, -1], [1, 2, 3]]");
}

static TfoOutput records(TfoScope *s) {
  TfoBytes examples[2];
  assert_ok(tfo_example_encode(TFO_FEATURES({"sparse", TFO_INT64, .ints = TFO_INTS(4)},
                                            {"ragged", TFO_INT64, .ints = TFO_INTS(5, 6)}),
                               &examples[0]));
  assert_ok(tfo_example_encode(TFO_FEATURES({"sparse", TFO_INT64, .ints = TFO_INTS(7, 8)}),
                               &examples[1]));
  TfoTensor *tensor;
  assert_ok(tfo_tensor_from_bytes(TFO_SHAPE(2), examples, &tensor));
  TfoOutput constant = tfo_const(s, tensor, TFO_STRING);
  tfo_tensor_free(tensor);
  tfo_bytes_free(&examples[0]);
  tfo_bytes_free(&examples[1]);
  return constant;
}

static void examples_have_named_and_ragged_features(void **state) {
  TfoScope *s = *state;
  TfoFeatureSpecs specs = TFO_FEATURE_SPECS({"sparse", TFO_INT64, .sparse = true},
                                            {"ragged", TFO_INT64, .shape = TFO_RAGGED_SHAPE});
  TfoData *single = tfo_data_slices(s, TFO_OUTPUTS(records(s)));
  TfoData *parsed = tfo_data_examples(s, single, specs);
  const char *batch = "[[4, 0], [7, 8]]:[[5, 6], [-1, -1]]";
  assert_elements(s, shown(s, parsed), "[4]:[5, 6] [7, 8]:[]");
  assert_elements(s, shown(s, tfo_data_batch(s, parsed, 2)), batch);
  parsed = tfo_data_examples(s, tfo_data_batch(s, single, 2), specs);
  assert_elements(s, shown(s, parsed), batch);
  assert_elements(s, shown(s, tfo_data_unbatch(s, parsed)), "[4, 0]:[5, 6] [7, 8]:[]");
}

static void call_for_dataset(TfoScope *s, TfoOutputs e, void *function) {
  TfoOutput handle = tfo_function_call(s, function, e).data[0];
  TfoData *d = tfo_data_adopt(s, handle, TFO_SPECS({TFO_INT64, TFO_SCALAR}));
  tfo_function_return(s, TFO_OUTPUTS(tfo_data_handle(d)));
}

static void flatten(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  tfo_data_return(s, tfo_data_nested(s, e));
}

static void any_body_returns_a_dataset(void **state) {
  TfoScope *s = *state;
  TfoData *d = numbers(s, 4);
  TfoFunction *f = tfo_function(s, "expand", tfo_data_specs(d), copies, NULL);
  TfoOutput raw = tfo_flat_map_dataset(s, tfo_data_handle(d), TFO_NO_OUTPUTS, f, tfo_data_dtypes(d),
                                       tfo_data_shapes(d));
  assert_elements(s, tfo_data_adopt(s, raw, TFO_NO_SPECS), "1 2 2 3 3 3");
  TfoData *nested = tfo_data_map(s, d, call_for_dataset, f);
  assert_elements(s, tfo_data_flat_map(s, nested, flatten, NULL), "1 2 2 3 3 3");
  assert_refused(s, tfo_data_flat_map(s, d, flatten, NULL), "component 0 is dense, not a dataset");
}

/* The names outlast the scope in which they were given, and the function that read them. */
static void names_outlast_an_eager_sub_scope(void **state) {
  TfoScope *s = *state, *part = tfo_scope_sub(s, "part");
  TfoData *d = tfo_data_take(
      s, tfo_data_window(part, tfo_data_map(part, prices(part), reprice, NULL), 2), 1);
  tfo_scope_free(part);
  d = tfo_data_flat_map(s, d, flatten, NULL);
  assert_elements(s, tfo_data_select(s, d, TFO_STRINGS("old")), "10 20");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_callback_replaces_adds_and_drops_by_name),
      both_modes_test(names_pass_through_every_step),
      graph_test(a_name_that_is_absent_or_repeated_is_refused),
      eager_test(a_padded_batch_stacks_sparse_and_ragged_components),
      eager_test(unbatch_and_slices_split_a_whole_value_into_its_rows),
      eager_test(a_sparse_value_is_known_behind_a_call_and_a_raw_op),
      both_modes_test(a_sparse_component_keeps_its_static_shape),
      eager_test(a_ragged_batch_keeps_the_length_of_each_row),
      both_modes_test(names_come_out_of_the_iterator),
      eager_test(ragged_values_join_however_they_are_held),
      graph_test(sparse_and_ragged_buffers_are_saved_and_stored),
      eager_test(examples_have_named_and_ragged_features),
      eager_test(any_body_returns_a_dataset),
      eager_test(names_outlast_an_eager_sub_scope),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
