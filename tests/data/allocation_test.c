#include "data/read/block_reader.h"
#include "data/reader.h"
#include "support/starve.h"

/* Builds a pipeline of most kinds of source and step, and reads its first element. */
static TfoError *build_and_read(void) {
  TfoScope *s = tfo_scope_new();
  TfoData *d = tfo_data_flat_map(s, tfo_data_range(s, 2, 4, 1), copies, NULL);
  d = tfo_data_padded_batch(s, tfo_data_map(s, tfo_data_zip(s, d, d), square, NULL), 3);
  TfoDataIterator *iterator = tfo_data_iterator(s, tfo_data_concatenate(s, d, d));
  TfoOutput input = tfo_at(tfo_data_inputs(iterator), 0);
  TfoSession *session;
  TfoTensor *batch = NULL;
  bool more;
  TfoError *error = tfo_session_new(s, NULL, &session);
  if (!error) error = tfo_data_start(iterator, session, TFO_NO_FEEDS);
  if (!error)
    error = tfo_data_run(iterator, session, TFO_NO_FEEDS, TFO_OUTPUTS(input), TFO_NO_OPS, &batch,
                         &more);
  if (!error) assert_true(more && element(batch, 0) == 4 && element(batch, 2) == 9);
  tfo_tensor_free(batch);
  tfo_session_free(session);
  tfo_scope_free(s);
  return error;
}

static TfoError *build_file_sources(void) {
  static int64_t count = 1;
  TfoScope *s = tfo_scope_new();
  TfoData *d =
      tfo_data_csv(s, tfo_str(s, "a.csv"), TFO_DTYPES(TFO_INT32), .names = TFO_STRINGS("n"));
  tfo_data_ignore_errors(s, tfo_data_batch(s, tfo_data_take(s, d, 3), 2),
                         .log = tfo_data_error_log(s));
  tfo_data_files(s, TFO_STRINGS("a", "b[1]"));
  TfoData *last = tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), tens, &count);
  TfoError *error = tfo_scope_take_error(s);
  assert_true(!last != !error);
  tfo_scope_free(s);
  return error;
}

static void add_words(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoRagged words = tfo_ragged_split(s, tfo_as_string(s, tfo_data_get(s, element, "n")));
  element = tfo_data_set_sparse(s, element, "sparse", tfo_ragged_to_sparse(s, words));
  tfo_function_return(s, tfo_data_set_ragged(s, element, "ragged", words));
}

static TfoError *build_named_and_ragged(void) {
  TfoScope *s = tfo_scope_new();
  TfoData *d = tfo_data_with_names(s, tfo_data_batch(s, numbers(s, 4), 2), TFO_STRINGS("n"));
  TfoData *last = tfo_data_unbatch(s, tfo_data_map(s, d, add_words, NULL));
  TfoError *error = tfo_scope_take_error(s);
  assert_true(!last != !error);
  tfo_scope_free(s);
  return error;
}

static TfoError *build_groups_and_mixtures(void) {
  TfoScope *s = tfo_scope_new();
  TfoData *d = tfo_data_window(s, numbers(s, 4), 2, .stack = true);
  d = tfo_data_bucket_by_sequence_length(s, d, NULL, NULL, TFO_NO_INTS, TFO_INTS(2));
  TfoData *last = tfo_data_choose_from_datasets(s, TFO_DATASETS(d), numbers(s, 1));
  TfoError *error = tfo_scope_take_error(s);
  assert_true(!last != !error);
  tfo_scope_free(s);
  return error;
}

static TfoData *cached_shuffle(TfoScope *s) {
  return tfo_data_cache(s, tfo_data_shuffle(s, numbers(s, 1), 2));
}

static TfoError *build_lasting_state(void) {
  TfoScope *s = tfo_scope_new();
  tfo_data_iterator(s, cached_shuffle(s));
  TfoError *error = tfo_scope_take_error(s);
  tfo_scope_free(s);
  return error;
}

static Reader shuffled;

static TfoError *save_position(void) {
  TfoBytes position;
  TfoError *error = tfo_data_save_bytes(shuffled.iterator, shuffled.session, &position);
  assert_true(!position.data != !error);
  tfo_bytes_free(&position);
  return error;
}

static TfoTensor *csv_path;

/* The kernel runs on the engine's threads, so its reader is called here. */
static TfoError *read_csv(void) {
  ReadSettings settings = {
      .flags = {FORMAT_CSV, .separator = ',', .quotes = true, .header = true},
      .dtypes = TFO_DTYPES(TFO_INT32, TFO_STRING),
      .names = TFO_STRINGS("n", "t"),
      .defaults = TFO_STRINGS("", ""),
      .encoding = "LATIN1",
      .missing = "",
      .thousands = "",
  };
  BlockReader *reader;
  TRY(block_reader_new(&(Arena){0}, &settings, (FoldedSteps){.limit = -1}, (Cursor){0}, &reader));
  TfoError *error = NULL;
  size_t rows = 0;
  for (Block block = {0}; !error && !block.is_end;) {
    TfoTensor *columns[2] = {0};
    error = block_reader_next(reader, csv_path, &block, columns);
    if (error) tfo_error_free(block.fault);
    if (!error) error = block.fault;
    rows += tfo_tensor_count(columns[0]);
    tfo_tensor_free(columns[0]);
    tfo_tensor_free(columns[1]);
  }
  block_reader_free(reader);
  if (!error) assert_int_equal(rows, 2);
  return error;
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  starve(build_and_read);
  starve(build_file_sources);
  starve(build_lasting_state);
  TfoScope *s = tfo_scope_new();
  shuffled = reader_start(s, cached_shuffle(s));
  starve(save_position);
  tfo_session_free(shuffled.session);
  tfo_scope_free(s);
  const char *path = scratch_path("starved.csv"), text[] = "title\nn;t\n1;\"a\nb\"\n2;c\n";
  write_file(path, text, sizeof text - 1);
  assert_ok(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &path, &csv_path));
  starve(read_csv);
  tfo_tensor_free(csv_path);
  starve(build_named_and_ragged);
  starve(build_groups_and_mixtures);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failed_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
