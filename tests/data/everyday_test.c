/* Windows, groups, mixtures, folds and computed counts. interop/data_test.py holds them to tf.data;
 * these tests cover errors, positions and what Python has no twin of. */
#include <stdlib.h>
#include <string.h>

#include "data/reader.h"

enum { MOST_POSITIONS = 16 };

/* Saves before each element and after the last, and holds each restored position to the rest. */
static void assert_resumes_anywhere(TfoScope *s, const TfoData *d) {
  Reader r = reader_start(s, d);
  TfoBytes positions[MOST_POSITIONS];
  size_t starts[MOST_POSITIONS], count = 0;
  char all[512] = "", *next;
  for (bool more = true; more; free(next)) {
    assert_true(count < MOST_POSITIONS);
    assert_ok(tfo_data_save_bytes(r.iterator, r.session, &positions[count]));
    assert_ok(reader_text(r, 1, &next));
    more = *next;
    size_t length = strlen(all);
    const char *space = more && length ? " " : "";
    starts[count++] = length + strlen(space);
    snprintf(all + length, sizeof all - length, "%s%s", space, next);
  }
  assert_true(count > 1);
  for (size_t i = 0; i < count; i++) {
    assert_ok(tfo_data_restore_bytes(r.iterator, r.session, positions[i]));
    assert_next(r, EVERYTHING, all + starts[i]);
    tfo_bytes_free(&positions[i]);
  }
  tfo_session_free(r.session);
}

static TfoData *named_numbers(TfoScope *s, int64_t count) {
  return tfo_data_with_names(s, numbers(s, count), TFO_STRINGS("n"));
}

static void add(TfoScope *s, TfoOutputs sum, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, sum.data[0], tfo_data_get(s, element, "n"))));
}

static void sum_window(TfoScope *s, TfoOutputs window, void *user) {
  TfoOutputs zero = TFO_OUTPUTS(tfo_i64(s, 0));
  tfo_function_return(s, tfo_data_reduce(s, tfo_data_nested(s, window), zero, add, user));
}

static void flatten(TfoScope *s, TfoOutputs window, void *user) {
  (void)user;
  tfo_data_return(s, tfo_data_nested(s, window));
}

static void windows_are_stacked_or_are_datasets(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_window(s, named_numbers(s, 6), 3, .shift = 2, .stack = true);
  assert_elements(s, d, "[0, 1, 2] [2, 3, 4] [4, 5]");
  assert_int_equal(tfo_data_find(d, "n"), 0);
  assert_resumes_anywhere(s, d);
  d = tfo_data_window(s, named_numbers(s, 9), 2, .shift = 4, .stride = 2, .drop_remainder = true);
  assert_value(s, tfo_data_cardinality(s, d), "int64[] 2");
  assert_elements(s, tfo_data_map(s, d, sum_window, NULL), "2 10");
  d = tfo_data_window(s, tfo_data_filter(s, named_numbers(s, 18), is_odd, NULL), 2, .shift = 4,
                      .stride = 2, .drop_remainder = true);
  d = tfo_data_map(s, tfo_data_prefetch(s, d, 2), sum_window, NULL);
  assert_elements(s, d, "6 22");
  assert_resumes_anywhere(s, d);
}

static void fail_at_five(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoOutput fine = tfo_not_equal(s, element.data[0], tfo_i64(s, 5));
  tfo_assert(s, fine, TFO_OUTPUTS(tfo_str(s, "five")));
  tfo_function_return(s, TFO_OUTPUTS(fine));
}

static void an_error_that_lands_in_no_window_is_reported(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_filter(s, named_numbers(s, 7), fail_at_five, NULL);
  assert_pass_fails(s, tfo_data_window(s, d, 4, .drop_remainder = true, .stack = true),
                    "[0, 1, 2, 3]", TFO_INVALID_ARGUMENT, "five");
  assert_pass_fails(s, tfo_data_window(s, d, 1, .shift = 4, .stack = true), "[0]",
                    TFO_INVALID_ARGUMENT, "five");
  TfoData *windows = tfo_data_window(s, d, 2, .shift = 4, .stride = 2);
  assert_pass_fails(s, tfo_data_map(s, windows, sum_window, NULL), "2", TFO_INVALID_ARGUMENT,
                    "five");
  windows = tfo_data_window(s, d, 4, .drop_remainder = true);
  assert_pass_fails(s, tfo_data_map(s, windows, sum_window, NULL), "6", TFO_INVALID_ARGUMENT,
                    "five");
}

static void key_and_sum(TfoScope *s, TfoOutput key, const TfoData *group, void *user) {
  TfoOutputs sum = tfo_data_reduce(s, group, TFO_OUTPUTS(tfo_i64(s, 0)), add, user);
  tfo_data_return(s, tfo_data_tensors(s, TFO_OUTPUTS(key, sum.data[0])));
}

static void two_more(TfoScope *s, TfoOutputs key, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, key.data[0], tfo_i64(s, 2))));
}

static void elements_are_grouped_by_key(void **state) {
  TfoScope *s = *state;
  TfoData *d = named_numbers(s, 7);
  assert_elements(s, tfo_data_group_by_window(s, d, is_odd, NULL, NULL, TFO_DATA_ALL),
                  "[0, 2, 4, 6] [1, 3, 5]");
  TfoData *sums =
      tfo_data_group_by_window(s, d, is_odd, key_and_sum, NULL, 0, .window_size_func = two_more);
  assert_elements(s, sums, "0:2 1:9 0:10");
  assert_resumes_anywhere(s, sums);
  sums = tfo_data_group_by_reducer(
      s, d, is_odd, TFO_OUTPUTS(tfo_data_named(s, "sum", tfo_i64(s, 100))), add, NULL);
  assert_elements(s, sums, "0:112 1:109");
  assert_int_equal(tfo_data_find(sums, "sum"), 1);
  assert_resumes_anywhere(s, sums);
  assert_refused(
      s, tfo_data_group_by_window(s, tfo_data_batch(s, d, 2), square, NULL, NULL, 2),
      "must give the key to tfo_function_return as one integer scalar, but gave int64[?]");
}

static TfoData *sentences(TfoScope *s) {
  return tfo_data_slices(
      s, TFO_OUTPUTS(tfo_strs(s, TFO_STRINGS("1", "2 2 2", "3 3", "4 4 4 4", "5"))));
}

static void split_words(TfoScope *s, TfoOutputs line, void *user) {
  (void)user;
  TfoRagged words = tfo_ragged_split(s, line.data[0]);
  words.values = tfo_string_to_number(s, words.values, .out_type = TFO_INT32);
  tfo_function_return(s, tfo_data_set_ragged(s, TFO_OUTPUTS(words.values), "words", words));
}

static void count_words(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  TfoOutput lengths = tfo_ragged_row_lengths(s, tfo_data_get_ragged(s, e, "words"));
  tfo_function_return(s, tfo_data_set(s, e, "words", lengths));
}

static void buckets_pad_dense_components_and_stack_ragged_ones(void **state) {
  TfoScope *s = *state;
  TfoData *words = tfo_data_map(s, sentences(s), split_words, NULL);
  TfoData *d =
      tfo_data_bucket_by_sequence_length(s, words, NULL, NULL, TFO_INTS(3), TFO_INTS(2, 3));
  d = tfo_data_map(s, d, count_words, NULL);
  assert_elements(s, d, "[[1, 0], [3, 3]]:[1, 2] [[5]]:[1] [[2, 2, 2, 0], [4, 4, 4, 4]]:[3, 4]");
  assert_resumes_anywhere(s, d);
  d = tfo_data_bucket_by_sequence_length(s, words, NULL, NULL, TFO_INTS(3, 4), TFO_INTS(1, 2, 2),
                                         .pad_to_bucket_boundary = true);
  assert_pass_fails(s, tfo_data_map(s, d, count_words, NULL), "[[1, 0]]:[1] [[3, 3]]:[2]",
                    TFO_INVALID_ARGUMENT, "each length must be below 4");
  assert_refused(s,
                 tfo_data_bucket_by_sequence_length(s, words, NULL, NULL, TFO_INTS(3), TFO_INTS(2)),
                 "1 boundaries make 2 buckets");
  assert_refused(
      s,
      tfo_data_bucket_by_sequence_length(s, words, NULL, NULL, TFO_INTS(3, 3), TFO_INTS(2, 2, 2)),
      "must be positive and rise");
}

static void a_restored_mixture_ends(void **state) {
  TfoScope *s = *state;
  TfoDatasets inputs = TFO_DATASETS(numbers(s, 1), tfo_data_range(s, 10, 16, 1), numbers(s, 0));
  assert_resumes_anywhere(s, tfo_data_sample_from_datasets(s, inputs, .seed = 3));
  TfoData *turns = tfo_data_repeat(s, numbers(s, 3), TFO_DATA_ALL);
  TfoData *d = tfo_data_choose_from_datasets(s, inputs, turns, .stop_on_empty_dataset = false);
  assert_elements(s, d, "0 10 11 12 13 14 15");
  TfoData *few = tfo_data_choose_from_datasets(s, inputs, numbers(s, 2));
  assert_elements(s, tfo_data_batch(s, few, 2), "[0, 10]");
  assert_resumes_anywhere(s, d);
}

static TfoData *unseeded_mixture(TfoScope *s) {
  TfoData *shuffled = tfo_data_shuffle(s, numbers(s, 8), 4);
  TfoData *pairs = tfo_data_window(s, shuffled, 2, .drop_remainder = true);
  TfoDatasets inputs =
      TFO_DATASETS(tfo_data_flat_map(s, pairs, flatten, NULL), tfo_data_range(s, 10, 18, 1));
  return tfo_data_sample_from_datasets(s, inputs, .rerandomize_each_iteration = true);
}

static void a_mixture_resumes_in_later_passes_too(void **state) {
  Reader r = reader_start(*state, unseeded_mixture(*state));
  char *skipped, *rest, *next_pass;
  TfoBytes position;
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_ok(reader_text(r, 3, &skipped));
  assert_ok(tfo_data_save_bytes(r.iterator, r.session, &position));
  assert_ok(reader_text(r, EVERYTHING, &rest));
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_ok(reader_text(r, EVERYTHING, &next_pass));
  tfo_session_free(r.session);

  r = reader_start(*state, unseeded_mixture(*state));
  assert_ok(tfo_data_restore_bytes(r.iterator, r.session, position));
  assert_next(r, EVERYTHING, rest);
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_next(r, EVERYTHING, next_pass);
  tfo_session_free(r.session);
  tfo_bytes_free(&position);
  free(skipped), free(rest), free(next_pass);
}

static void a_mixture_is_infinite_only_if_it_has_no_end(void **state) {
  TfoScope *s = *state;
  TfoDatasets inputs =
      TFO_DATASETS(tfo_data_repeat(s, named_numbers(s, 1), TFO_DATA_ALL), named_numbers(s, 4));
  TfoData *d = tfo_data_sample_from_datasets(s, inputs, .stop_on_empty_dataset = true);
  TfoOutputs zero = TFO_OUTPUTS(tfo_i64(s, 0));
  assert_value(s, tfo_data_cardinality(s, d), "int64[] -2");
  assert_value(s, tfo_data_reduce(s, d, zero, add, NULL).data[0], "int64[] 6");
  d = tfo_data_sample_from_datasets(s, inputs, .weights = TFO_FLOATS(3, 1));
  assert_value(s, tfo_data_cardinality(s, d), "int64[] -1");
  TfoOutput sum = tfo_data_reduce(s, d, zero, add, NULL).data[0];
  TfoTensor *value;
  TfoError *error = tfo_scope_take_error(s);
  assert_fails(error ? error : try_evaluate(s, sum, &value), TFO_INVALID_ARGUMENT, "has no end");

  assert_elements(s, tfo_data_sample_from_datasets(s, inputs, .weights = TFO_FLOATS(0, 2)),
                  "0 1 2 3");
  assert_refused(s, tfo_data_sample_from_datasets(s, inputs, .weights = TFO_FLOATS(0, 0)),
                 "every weight is 0");
  TfoData *other = tfo_data_with_names(s, numbers(s, 1), TFO_STRINGS("m"));
  assert_refused(s, tfo_data_sample_from_datasets(s, TFO_DATASETS(inputs.data[1], other)),
                 "named 'n' in an earlier dataset, but 'm' in dataset 1");
}

static void ragged_components_are_mixed(void **state) {
  TfoScope *s = *state;
  TfoData *words =
      tfo_data_select(s, tfo_data_map(s, sentences(s), split_words, NULL), TFO_STRINGS("words"));
  TfoDatasets inputs = TFO_DATASETS(tfo_data_batch(s, words, 4), tfo_data_batch(s, words, 2));
  TfoData *turns = tfo_data_repeat(s, numbers(s, 2), TFO_DATA_ALL);
  TfoData *d = tfo_data_choose_from_datasets(s, inputs, turns, .stop_on_empty_dataset = false);
  assert_elements(s, tfo_data_map(s, d, count_words, NULL), "[1, 3, 2, 4] [1, 3] [1] [2, 4] [1]");
}

static void is_tenth(TfoScope *s, TfoOutputs e, void *user) {
  (void)user;
  TfoOutput rest = tfo_floor_mod(s, tfo_data_get(s, e, "n"), tfo_i64(s, 10));
  tfo_function_return(s, TFO_OUTPUTS(tfo_equal(s, rest, tfo_i64(s, 0))));
}

static void add_first(TfoScope *s, TfoOutputs sum, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, sum.data[0], element.data[0])));
}

static void classes_are_rebalanced(void **state) {
  TfoScope *s = *state;
  TfoFloats even = TFO_FLOATS(0.5f, 0.5f);
  TfoData *d = tfo_data_rejection_resample(s, named_numbers(s, 100000), is_tenth, NULL, even,
                                           .initial_dist = TFO_FLOATS(0.9f, 0.1f), .seed = 1);
  assert_int_equal(tfo_data_find(d, "n"), 1);
  /* Four deviations of 400 fair draws are 40. */
  TfoTensor *rare = evaluate(
      s, tfo_data_reduce(s, tfo_data_take(s, d, 400), TFO_OUTPUTS(tfo_i64(s, 0)), add_first, NULL)
             .data[0]);
  assert_int_in_range((int)element(rare, 0), 160, 240);
  tfo_tensor_free(rare);
  assert_resumes_anywhere(s, tfo_data_rejection_resample(s, named_numbers(s, 8), is_odd, NULL,
                                                         TFO_FLOATS(0.2f, 0.8f), .seed = 1));
  d = tfo_data_rejection_resample(s, numbers(s, 3), square, NULL, even,
                                  .initial_dist = TFO_FLOATS(0.504f, 0.504f));
  assert_pass_fails(s, d, "0:0 1:1", TFO_INVALID_ARGUMENT, "a class must be from 0 to 1");
  assert_refused(s, tfo_data_rejection_resample(s, d, is_odd, NULL, TFO_FLOATS(1, 1)),
                 "the sum of target_dist is 2");
}

static void append(TfoScope *s, TfoOutputs list, TfoOutputs element, void *is_scan) {
  TfoOutput longer =
      tfo_concat_v2(s, TFO_OUTPUTS(list.data[0], tfo_pack(s, element)), tfo_i32(s, 0));
  tfo_data_scan_return(s, TFO_OUTPUTS(longer), is_scan ? list : TFO_NO_OUTPUTS);
}

static void a_state_may_change_its_shape(void **state) {
  TfoScope *s = *state;
  TfoOutputs none = TFO_OUTPUTS(tfo_i64s(s, TFO_NO_INTS));
  assert_value(s, tfo_data_reduce(s, numbers(s, 3), none, append, NULL).data[0],
               "int64[3] [0, 1, 2]");
  assert_value(s, tfo_data_reduce(s, numbers(s, 0), none, append, NULL).data[0], "int64[0] []");
  TfoData *d = tfo_data_scan(s, numbers(s, 3), none, append, s);
  assert_elements(s, d, "[] [0] [0, 1]");
  assert_resumes_anywhere(s, d);
  assert_refused(s, tfo_data_scan(s, numbers(s, 3), none, append, NULL), "gave no element");
  assert_null(tfo_data_reduce(s, numbers(s, 3), none, append, s).data[0].op);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "returned 2 values, but the state has 1");
}

static void enumerating_keeps_the_cardinality(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_enumerate(s, tfo_data_range(s, 7, 9, 1), .start = -1);
  assert_elements(s, d, "-1:7 0:8");
  assert_value(s, tfo_data_cardinality(s, d), "int64[] 2");
  d = tfo_data_enumerate(s, tfo_data_repeat(s, d, TFO_DATA_ALL));
  assert_value(s, tfo_data_cardinality(s, d), "int64[] -1");
}

static void counts_are_fed_and_checked(void **state) {
  TfoScope *s = *state;
  TfoOutput n = tfo_placeholder(s, TFO_INT32), zero = tfo_i32(s, 0), one = tfo_i32(s, 1);
  TfoData *d = tfo_data_repeat_computed(s, tfo_data_range_computed(s, zero, n, one), n);
  d = tfo_data_batch_computed(s, tfo_data_skip_computed(s, d, one), n, .drop_remainder = true);
  Reader r = reader_new(s, tfo_data_take_computed(s, d, n));
  const int32_t fed[] = {3, 0};
  for (int i = 0; i < 2; i++) {
    TfoTensor *count;
    assert_ok(tfo_tensor_new(TFO_INT32, TFO_SCALAR, &fed[i], &count));
    TfoError *error = tfo_data_start(r.iterator, r.session, TFO_FEEDS({n, count}));
    assert_fails(error, i ? TFO_INVALID_ARGUMENT : TFO_OK,
                 i ? "batch: size must be at least 1" : "");
    if (!i) assert_next(r, EVERYTHING, "[1, 2, 0] [1, 2, 0]");
    tfo_tensor_free(count);
  }
  tfo_session_free(r.session);
  assert_refused(s, tfo_data_batch_computed(s, d, zero), "size is 0, but must be at least 1");
  assert_refused(s, tfo_data_take_computed(s, d, tfo_f32(s, 1)),
                 "count is float[], but must be an int32 or int64 scalar");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(windows_are_stacked_or_are_datasets),
      eager_test(an_error_that_lands_in_no_window_is_reported),
      eager_test(elements_are_grouped_by_key),
      graph_test(buckets_pad_dense_components_and_stack_ragged_ones),
      graph_test(a_restored_mixture_ends),
      both_modes_test(a_mixture_resumes_in_later_passes_too),
      eager_test(a_mixture_is_infinite_only_if_it_has_no_end),
      eager_test(ragged_components_are_mixed),
      eager_test(classes_are_rebalanced),
      eager_test(a_state_may_change_its_shape),
      eager_test(enumerating_keeps_the_cardinality),
      graph_test(counts_are_fed_and_checked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
