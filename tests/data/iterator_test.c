#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "data/reader.h"

static void the_end_can_be_read_again_and_again(void **state) {
  Reader r = reader_start(*state, numbers(*state, 2));
  assert_next(r, EVERYTHING, "0 1");
  assert_next(r, EVERYTHING, "");
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_next(r, 1, "0");
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_next(r, EVERYTHING, "0 1");
  tfo_session_free(r.session);
}

static void an_iterator_must_be_started(void **state) {
  Reader r = reader_new(*state, numbers(*state, 2));
  assert_next_fails(r, "", TFO_FAILED_PRECONDITION, "call tfo_data_start");
  assert_fails(tfo_data_save(r.iterator, r.session, scratch_path("early")), TFO_FAILED_PRECONDITION,
               "call tfo_data_start");
  if (r.session)
    assert_fails(tfo_data_restart(r.iterator, r.session), TFO_FAILED_PRECONDITION,
                 "call tfo_data_start");
  tfo_session_free(r.session);
}

/* Reads an iterator that is at its end, the raw way, which is an OUT_OF_RANGE error. */
static void run_out(TfoScope *s, TfoOutputs element, void *user) {
  (void)element, (void)user;
  TfoData *empty = numbers(s, 0);
  TfoDTypes dtypes = tfo_data_dtypes(empty);
  TfoOutput iterator = tfo_anonymous_iterator_v3(s, dtypes, tfo_data_shapes(empty));
  TfoOp *start = tfo_make_iterator(s, tfo_data_handle(empty), iterator);
  tfo_function_return(s, tfo_iterator_get_next(s, iterator, dtypes, tfo_data_shapes(empty),
                                               .control_inputs = TFO_OPS(start)));
}

static void out_of_range_in_a_function_is_not_the_end(void **state) {
  TfoScope *s = *state;
  for (int64_t parallel = 0; parallel <= 2; parallel += 2)
    assert_pass_fails(s, tfo_data_map(s, numbers(s, 2), run_out, NULL, .parallel = parallel), "",
                      TFO_INVALID_ARGUMENT, "OutOfRange");
}

static void assert_message(TfoError *error, const char *expected) {
  assert_string_equal(tfo_error_message(error), expected);
  tfo_error_free(error);
}

static TfoError *first_error(TfoScope *s, const TfoData *data) {
  Reader r = reader_start(s, data);
  char *text;
  TfoError *error = reader_text(r, EVERYTHING, &text);
  free(text);
  tfo_session_free(r.session);
  return error;
}

static void to_number(TfoScope *s, TfoOutputs line, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_string_to_number(s, line.data[0])));
}

static void lines_of(TfoScope *s, TfoOutputs path, void *user) {
  (void)user;
  tfo_data_return(s, tfo_data_lines(s, path.data[0]));
}

static void an_error_is_its_cause_alone(void **state) {
  TfoScope *s = *state;
  const char *absent = "/absent/a: b: cannot open the file: No such file or directory";
  TfoOutput path = tfo_str(s, "/absent/a: b");
  assert_message(first_error(s, tfo_data_lines(s, path)), absent);
  TfoData *nested = tfo_data_flat_map(s, tfo_data_tensors(s, TFO_OUTPUTS(path)), lines_of, NULL);
  assert_message(first_error(s, nested), absent);
  TfoData *words = tfo_data_tensors(s, TFO_OUTPUTS(tfo_str(s, "x")));
  assert_message(first_error(s, tfo_data_map(s, words, to_number, NULL)),
                 "StringToNumberOp could not correctly convert string: x (in op 'StringToNumber')");
  if (!tfo_eager_is_on(s)) return;
  tfo_data_pull(s, reader_start(s, nested).iterator);
  assert_message(tfo_scope_take_error(s), absent);
}

static void a_plain_run_on_the_inputs_points_to_tfo_data_run(void **state) {
  TfoScope *s = *state;
  Reader r = reader_start(s, numbers(s, 3));
  TfoOutputs inputs = tfo_data_inputs(r.iterator);
  TfoTensor *value, *result;
  check_error(tfo_session_run(r.session, TFO_NO_FEEDS, inputs, TFO_NO_OPS, &result),
              TFO_INVALID_ARGUMENT, "fed_by_tfo_data_run", WHERE);
  assert_ok(tfo_tensor_new(TFO_INT64, TFO_SCALAR, &(int64_t){7}, &value));
  assert_ok(tfo_session_run(r.session, TFO_FEEDS({inputs.data[0], value}),
                            TFO_OUTPUTS(tfo_square(s, inputs.data[0])), TFO_NO_OPS, &result));
  assert_tensor(result, "int64[] 49");
  tfo_tensor_free(value);
  tfo_session_free(r.session);
}

static TfoError *counted(int64_t index, TfoTensor **values, void *calls) {
  atomic_fetch_add((atomic_int *)calls, 1);
  return tens(index, values, &(int64_t){2});
}

static void a_restart_reads_the_cache(void **state) {
  TfoScope *s = *state;
  static atomic_int calls;
  calls = 0;
  TfoData *source = tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), counted, &calls);
  Reader r = reader_start(s, tfo_data_cache(s, source));
  assert_next(r, EVERYTHING, "0 10");
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_next(r, EVERYTHING, "0 10");
  assert_int_equal(calls, 3);
  tfo_session_free(r.session);
}

static void a_restart_reshuffles_unless_told_not_to(void **state) {
  TfoScope *s = *state;
  for (int reshuffle = 0; reshuffle < 2; reshuffle++) {
    Reader r =
        reader_start(s, tfo_data_shuffle(s, numbers(s, 20), 20, .seed = 0, .reshuffle = reshuffle));
    char *first, *second;
    assert_ok(reader_text(r, EVERYTHING, &first));
    assert_ok(tfo_data_restart(r.iterator, r.session));
    assert_ok(reader_text(r, EVERYTHING, &second));
    assert_int_equal(strcmp(first, second) != 0, reshuffle);
    free(first);
    free(second);
    tfo_session_free(r.session);
  }
}

static void start_feeds_the_dataset_and_restart_remembers(void **state) {
  TfoScope *s = *state;
  TfoOutput rows = tfo_placeholder(s, TFO_INT32, .shape = TFO_SHAPE(-1));
  Reader r = reader_new(s, tfo_data_slices(s, TFO_OUTPUTS(rows)));
  int32_t values[] = {4, 5};
  TfoTensor *fed;
  assert_ok(tfo_tensor_new(TFO_INT32, TFO_SHAPE(2), values, &fed));
  int32_t *writable = tfo_tensor_mutable_data(fed);
  assert_ok(tfo_data_start(r.iterator, r.session, TFO_FEEDS({rows, fed})));
  writable[0] = writable[1] = 0;
  tfo_tensor_free(fed);
  assert_next(r, EVERYTHING, "4 5");
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_next(r, EVERYTHING, "4 5");
  tfo_session_free(r.session);
}

static void iterators_and_sessions_have_their_own_positions(void **state) {
  TfoScope *s = *state;
  TfoData *d = numbers(s, 3);
  Reader first = reader_start(s, d), second = reader_start(s, d);
  Reader crossed = {second.iterator, first.session, d};
  assert_ok(tfo_data_start(crossed.iterator, crossed.session, TFO_NO_FEEDS));
  assert_next(first, 2, "0 1");
  assert_next(crossed, 1, "0");
  assert_next(second, EVERYTHING, "0 1 2");
  assert_next(first, EVERYTHING, "2");
  tfo_session_free(first.session);
  tfo_session_free(second.session);
}

static void run_feeds_the_model_until_the_end(void **state) {
  TfoScope *s = *state;
  Reader r = reader_start(s, tfo_data_batch(s, numbers(s, 3), 2));
  TfoOutput scale = tfo_placeholder(s, TFO_INT64);
  TfoOutput y = tfo_mul(s, tfo_at(tfo_data_inputs(r.iterator), 0), scale);
  TfoTensor *ten, *result;
  assert_ok(tfo_tensor_new(TFO_INT64, TFO_SCALAR, &(int64_t){10}, &ten));
  const char *expected[] = {"int64[2] [0, 10]", "int64[1] [20]", NULL};
  for (size_t i = 0; i < 3; i++) {
    bool more;
    assert_ok(tfo_data_run(r.iterator, r.session, TFO_FEEDS({scale, ten}), TFO_OUTPUTS(y),
                           TFO_NO_OPS, &result, &more));
    assert_int_equal(more, expected[i] != NULL);
    if (more) assert_tensor(result, expected[i]);
  }
  assert_null(result);
  tfo_tensor_free(ten);
  tfo_session_free(r.session);
}

static void run_carries_sparse_values(void **state) {
  TfoScope *s = *state;
  TfoOutput dense = tfo_constant(s, TFO_INT32, TFO_SHAPE(2, 2), (int32_t[]){0, 7, 8, 0});
  TfoOutput rows = tfo_sparse_serialize_rows(s, tfo_sparse_from_dense(s, dense), TFO_VARIANT);
  Reader r = reader_start(s, tfo_data_batch(s, tfo_data_slices(s, TFO_OUTPUTS(rows)), 2));
  TfoSparse batch = tfo_sparse_deserialize(s, tfo_at(tfo_data_inputs(r.iterator), 0), TFO_INT32);
  TfoTensor *result;
  bool more;
  assert_ok(tfo_data_run(r.iterator, r.session, TFO_NO_FEEDS,
                         TFO_OUTPUTS(tfo_sparse_densify(s, batch)), TFO_NO_OPS, &result, &more));
  assert_tensor(result, "int32[2,2] [[0, 7], [8, 0]]");
  tfo_session_free(r.session);
}

static void pull_gives_zeros_at_the_end(void **state) {
  TfoScope *s = *state;
  TfoOutput words = tfo_strs(s, TFO_STRINGS("a", "b"));
  TfoData *one =
      tfo_data_zip(s, tfo_data_tensors(s, TFO_OUTPUTS(words)), tfo_data_batch(s, numbers(s, 1), 2));
  Reader r = reader_start(s, one);
  const char *expected[][3] = {{"bool[] true", "string[2] [\"a\", \"b\"]", "int64[1] [0]"},
                               {"bool[] false", "string[2] [\"\", \"\"]", "int64[0] []"}};
  for (size_t i = 0; i < 2; i++) {
    TfoDataElement next = tfo_data_pull(s, r.iterator);
    assert_int_equal(tfo_output_shape(tfo_at(next.values, 0)).dims[0], 2);
    TfoOutputs fetches = TFO_OUTPUTS(next.present, tfo_at(next.values, 0), tfo_at(next.values, 1));
    TfoTensor *results[3];
    if (r.session)
      assert_ok(tfo_session_run(r.session, TFO_NO_FEEDS, fetches, TFO_NO_OPS, results));
    for (size_t k = 0; k < 3; k++)
      assert_tensor(r.session ? results[k] : evaluate(s, fetches.data[k]), expected[i][k]);
  }
  tfo_session_free(r.session);
}

static void second_element(TfoScope *s, TfoOutputs args, void *data) {
  (void)args;
  TfoDataIterator *iterator = tfo_data_iterator(s, data);
  tfo_data_pull(s, iterator);
  tfo_function_return(s, tfo_data_pull(s, iterator).values);
}

static void an_iterator_in_a_body_starts_at_each_call(void **state) {
  TfoScope *s = *state;
  TfoFunction *f =
      tfo_function(s, "second", TFO_NO_SPECS, second_element, tfo_data_range(s, 5, 9, 1));
  TfoOutput once = tfo_at(tfo_function_call(s, f, TFO_NO_OUTPUTS), 0);
  TfoOutput again = tfo_at(tfo_function_call(s, f, TFO_NO_OUTPUTS), 0);
  assert_value(s, tfo_pack(s, TFO_OUTPUTS(once, again)), "int64[2] [6, 6]");
}

typedef struct Share {
  Reader reader;
  int64_t sum;
  TfoError *error;
} Share;

static void *sum_share(void *argument) {
  Share *share = argument;
  for (bool more = true; more;) {
    TfoTensor *value;
    share->error = tfo_data_next(share->reader.iterator, share->reader.session, &value, &more);
    if (more) share->sum += *(const int64_t *)tfo_tensor_data(value);
    tfo_tensor_free(value);
  }
  return NULL;
}

static void threads_share_the_elements(void **state) {
  Reader r = reader_start(*state, numbers(*state, 1000));
  Share shares[4];
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) {
    shares[i] = (Share){.reader = r};
    assert_int_equal(pthread_create(&threads[i], NULL, sum_share, &shares[i]), 0);
  }
  int64_t sum = 0;
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL), sum += shares[i].sum;
  for (int i = 0; i < 4; i++) assert_ok(shares[i].error);
  assert_int_equal(sum, 999 * 1000 / 2);
  tfo_session_free(r.session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(the_end_can_be_read_again_and_again),
      both_modes_test(an_iterator_must_be_started),
      both_modes_test(out_of_range_in_a_function_is_not_the_end),
      both_modes_test(an_error_is_its_cause_alone),
      graph_test(a_plain_run_on_the_inputs_points_to_tfo_data_run),
      both_modes_test(a_restart_reads_the_cache),
      both_modes_test(a_restart_reshuffles_unless_told_not_to),
      graph_test(start_feeds_the_dataset_and_restart_remembers),
      graph_test(iterators_and_sessions_have_their_own_positions),
      graph_test(run_feeds_the_model_until_the_end),
      graph_test(run_carries_sparse_values),
      both_modes_test(pull_gives_zeros_at_the_end),
      both_modes_test(an_iterator_in_a_body_starts_at_each_call),
      graph_test(threads_share_the_elements),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
