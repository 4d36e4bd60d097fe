/* Tables, vocabularies, normalizers and buckets: what they give, and how they travel. */
#include <math.h>
#include <string.h>

#include "checks.h"

#define WORDS(...) tfo_strs(s, TFO_STRINGS(__VA_ARGS__))
#define NUMBERS(...) tfo_f32s(s, TFO_FLOATS(__VA_ARGS__))

static TfoData *slices_of(TfoScope *s, TfoOutput x) { return tfo_data_slices(s, TFO_OUTPUTS(x)); }

/* An initialised session, or NULL for an eager scope. */
static TfoSession *session_for(TfoScope *s) {
  if (tfo_eager_is_on(s)) return NULL;
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  return session;
}

static TfoError *try_in(TfoScope *s, TfoSession *session, TfoOutput y, TfoTensor **value) {
  TfoError *error = tfo_scope_take_error(s);
  if (error) return error;
  return session ? tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(y), TFO_NO_OPS, value)
                 : tfo_output_value(y, value);
}

static TfoTensor *value_in(TfoScope *s, TfoSession *session, TfoOutput y) {
  TfoTensor *value = NULL;
  assert_ok(try_in(s, session, y, &value));
  return value;
}

/* These use `s` and `session`. */
#define assert_gives(y, text) assert_tensor(value_in(s, session, y), text)
#define assert_gives_error(y, code, text) \
  assert_fails(try_in(s, session, y, &(TfoTensor *){NULL}), code, text)

static void a_table_gives_rows_of_any_dtype(void **state) {
  TfoScope *s = *state;
  TfoTable *capitals =
      tfo_table_new(s, "capitals", WORDS("fr", ""), WORDS("Paris", "none"), tfo_str(s, "?"));
  TfoOutput rows = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(2, 2), (float[]){1, 2, 3, 4});
  TfoTable *places = tfo_table_new(s, "places", tfo_i32s(s, TFO_INTS(-7, 9)), rows, NUMBERS(0, -1));
  TfoSession *session = session_for(s);
  assert_gives(tfo_table_lookup(s, capitals, hidden(s, WORDS("", "de", "fr"))),
               "string[3] [\"none\", \"?\", \"Paris\"]");
  TfoOutput found = tfo_table_lookup(s, places, tfo_i64s(s, TFO_INTS(9, 0, -7)));
  assert_int_equal(tfo_output_shape(found).dims[1], 2);
  assert_gives(found, "float[3,2] [[3, 4], [0, -1], [1, 2]]");
  assert_gives(tfo_table_lookup(s, places, tfo_i32(s, 9)), "float[2] [3, 4]");
  assert_gives(tfo_table_lookup(s, places, tfo_i32s(s, TFO_NO_INTS)), "float[0,2] []");
  tfo_session_free(session);
}

static void files_give_what_clean_ones_give(void **state) {
  TfoScope *s = *state;
  const char lines[] = "\xEF\xBB\xBF[UNK]\r\nthe\r\n\r\ncat\r\n\r\n",
             csv[] = "id,price\r\n7,1.5\r\n9,4\r\n";
  write_file(scratch_path("words.txt"), lines, strlen(lines));
  write_file(scratch_path("prices.csv"), csv, strlen(csv));
  TfoVocabulary *words = tfo_vocabulary_load(s, "words", scratch_path("words.txt"));
  TfoData *records = tfo_data_csv(s, tfo_str(s, scratch_path("prices.csv")),
                                  TFO_DTYPES(TFO_INT32, TFO_FLOAT), .header = true);
  TfoTable *prices = tfo_table_from_data(s, "prices", records, tfo_f32(s, 0));
  TfoSession *session = session_for(s);
  assert_gives(tfo_vocabulary_lookup(s, words, WORDS("cat", "dog", "the")), "int64[3] [2, 0, 1]");
  assert_gives(tfo_table_lookup(s, prices, tfo_i32s(s, TFO_INTS(9, 8))), "float[2] [4, 0]");
  tfo_session_free(session);
  assert_null(tfo_vocabulary_load(s, "other", scratch_path("absent.txt")));
  assert_scope_fails(s, TFO_NOT_FOUND, "absent.txt");
}

static void the_most_frequent_tokens_come_first(void **state) {
  TfoScope *s = *state;
  TfoData *d = slices_of(s, WORDS("b", "", "c", "a", "", "d", "a", "[UNK]", "[UNK]", ""));
  TfoVocabulary *v = tfo_vocabulary_fit(s, "v", d, NULL, .max_tokens = 5, .mask_token = "");
  TfoVocabulary *copy =
      tfo_vocabulary_from(s, "copy", WORDS("", "[UNK]", "a", "d", "c"), .mask_token = "");
  assert_int_equal(tfo_vocabulary_size(v), 5);
  assert_int_equal(tfo_vocabulary_size(copy), 5);
  TfoSession *session = session_for(s);
  assert_gives(tfo_vocabulary_tokens(s, v), "string[5] [\"\", \"[UNK]\", \"a\", \"d\", \"c\"]");
  assert_gives(tfo_vocabulary_lookup(s, copy, WORDS("c", "b", "", "a")), "int64[4] [4, 1, 0, 2]");
  tfo_session_free(session);
}

static void tokens_may_hold_any_bytes(void **state) {
  TfoScope *s = *state;
  const TfoBytes bytes[] = {{"a\0b", 3}, {"a\0c", 3}, {"a\1\1b", 4}, {"a", 1}, {"a\0b", 3}};
  TfoTensor *tensor;
  assert_ok(tfo_tensor_from_bytes(TFO_SHAPE(5), bytes, &tensor));
  TfoOutput tokens = tfo_const(s, tensor, TFO_STRING);
  tfo_tensor_free(tensor);
  TfoVocabulary *v = tfo_vocabulary_fit(s, "v", slices_of(s, tokens), NULL);
  assert_value(s, tfo_vocabulary_lookup(s, v, tokens), "int64[5] [1, 3, 2, 4, 1]");
}

static void unknown_tokens_share_buckets_or_are_an_error(void **state) {
  TfoScope *s = *state;
  TfoOutput tokens = tfo_i32s(s, TFO_INTS(50, 60));
  TfoVocabulary *loose =
      tfo_vocabulary_from(s, "loose", tokens, .num_oov_indices = 3, .mask_token = "0");
  TfoVocabulary *strict = tfo_vocabulary_from(s, "strict", tokens, .num_oov_indices = 0);
  TfoSession *session = session_for(s);
  assert_gives(tfo_vocabulary_lookup(s, loose, tfo_i32s(s, TFO_INTS(0, 3, -1, 60))),
               "int64[4] [0, 1, 3, 5]");
  assert_gives(tfo_vocabulary_lookup(s, strict, tokens), "int64[2] [0, 1]");
  assert_gives_error(tfo_vocabulary_lookup(s, strict, tfo_i32s(s, TFO_INTS(50, 77))),
                     TFO_INVALID_ARGUMENT, "lacks the tokens] [77]");
  tfo_session_free(session);
}

static void split_text(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoRagged words = tfo_ragged_split(s, tfo_data_get(s, element, "text"));
  element = tfo_data_set_ragged(s, element, "words", words);
  TfoSparse set = tfo_sparse_from_dense(s, tfo_string_length(s, words.values));
  tfo_function_return(s, tfo_data_set_sparse(s, element, "lengths", set));
}

static void a_fit_reads_ragged_and_sparse_components(void **state) {
  TfoScope *s = *state;
  TfoData *d = slices_of(s, tfo_data_named(s, "text", WORDS("to be or", "", "not to be to")));
  d = tfo_data_map(s, d, split_text, NULL);
  TfoVocabulary *single = tfo_vocabulary_fit(s, "single", d, "words");
  TfoVocabulary *batched = tfo_vocabulary_fit(s, "batched", tfo_data_batch(s, d, 2), "words");
  TfoVocabulary *lengths = tfo_vocabulary_fit(s, "lengths", d, "lengths");
  TfoSession *session = session_for(s);
  const char *expected = "string[5] [\"[UNK]\", \"to\", \"be\", \"or\", \"not\"]";
  assert_gives(tfo_vocabulary_tokens(s, single), expected);
  assert_gives(tfo_vocabulary_tokens(s, batched), expected);
  assert_gives(tfo_vocabulary_tokens(s, lengths), "int64[3] [-1, 2, 3]");
  tfo_session_free(session);
  assert_not_made(tfo_vocabulary_fit(s, "v", d, NULL), "3 components, so name the one");
  assert_null(tfo_vocabulary_fit(s, "v", d, "word"));
  assert_scope_fails(s, TFO_NOT_FOUND, "words");
}

static void a_normalizer_keeps_its_digits_and_leaves_out_nans(void **state) {
  TfoScope *s = *state;
  const double values[][2] = {{1e9 - 2, 5}, {NAN, 5}, {1e9 + 2, 5}};
  TfoData *d = slices_of(s, tfo_constant(s, TFO_DOUBLE, TFO_SHAPE(3, 2), values));
  TfoNormalizer *n = tfo_normalizer_fit(s, "n", d, NULL);
  TfoData *batches = tfo_data_batch(s, slices_of(s, tfo_i32s(s, TFO_INTS(1, 5, 1, 5))), 3);
  TfoNormalizer *one = tfo_normalizer_fit(s, "one", batches, NULL);
  TfoSession *session = session_for(s);
  assert_gives(tfo_normalizer_mean(s, n), "float[2] [1e+09, 5]");
  assert_gives(tfo_normalizer_deviation(s, n), "float[2] [2, 1e-07]");
  assert_gives(tfo_normalizer_apply(s, one, NUMBERS(3, 7)), "float[2] [0, 2]");
  assert_gives_error(tfo_normalizer_apply(s, n, hidden(s, NUMBERS(3))), TFO_INVALID_ARGUMENT,
                     "size 2 along axis -1");
  tfo_session_free(session);
}

/* The numbers below `count`, in an order that a multiplier prime to it gives. */
static TfoData *permutation(TfoScope *s, int64_t count, int64_t multiplier) {
  TfoOutput all = tfo_range(s, tfo_i64(s, 0), tfo_i64(s, count), tfo_i64(s, 1));
  all = tfo_floor_mod(s, tfo_mul(s, all, tfo_i64(s, multiplier)), tfo_i64(s, count));
  return slices_of(s, tfo_reshape(s, all, tfo_i32s(s, TFO_INTS(100, -1))));
}

static void the_edges_of_buckets_are_quantiles(void **state) {
  TfoScope *s = *state;
  TfoBuckets *few = tfo_buckets_fit(s, "few", permutation(s, 1000, 7), NULL, 4);
  assert_value(s, tfo_buckets_edges(s, few), "float[3] [249, 499, 749]");
  assert_value(s, tfo_buckets_lookup(s, few, NUMBERS(-5, 248, 249, 1e9, NAN)),
               "int64[5] [0, 0, 1, 3, 3]");
  assert_value(s, tfo_buckets_lookup(s, few, tfo_i32s(s, TFO_NO_INTS)), "int64[0] []");
  enum { MANY = 300000 };
  TfoBuckets *many = tfo_buckets_fit(s, "many", permutation(s, MANY, 7919), NULL, 10);
  TfoTensor *edges = evaluate(s, tfo_buckets_edges(s, many));
  for (int i = 0; i < 9; i++) assert_double_equal(element(edges, i), MANY / 10.0 * (i + 1), 16);
  tfo_tensor_free(edges);
}

typedef struct Fitted {
  TfoTable *table;
  TfoVocabulary *words;
  TfoNormalizer *scale;
  TfoBuckets *ranges;
} Fitted;

static Fitted fit_all(TfoScope *s) {
  TfoData *numbers = slices_of(s, NUMBERS(1, 5, 1, 5));
  return (Fitted){tfo_table_new(s, "table", WORDS("a", "b"), NUMBERS(1000, 2000), tfo_f32(s, 9000)),
                  tfo_vocabulary_fit(s, "words", slices_of(s, WORDS("b", "a", "b")), NULL),
                  tfo_normalizer_fit(s, "scale", numbers, NULL),
                  tfo_buckets_fit(s, "ranges", numbers, NULL, 2)};
}

static Fitted fit_nothing(TfoScope *s) {
  return (Fitted){tfo_table_new(s, "table", WORDS("old"), NUMBERS(0), tfo_f32(s, 0)),
                  tfo_vocabulary_new(s, "words", TFO_STRING),
                  tfo_normalizer_new(s, "scale", TFO_SCALAR), tfo_buckets_new(s, "ranges", 2)};
}

/* A decimal digit from each of the four. */
static TfoOutput digits(TfoScope *s, const Fitted *f, TfoOutput word, TfoOutput number) {
  TfoOutput hundreds = tfo_mul(s, tfo_vocabulary_lookup(s, f->words, word), tfo_i64(s, 100));
  TfoOutput tens = tfo_mul(s, tfo_buckets_lookup(s, f->ranges, number), tfo_i64(s, 10));
  return tfo_add_n(s, TFO_OUTPUTS(tfo_table_lookup(s, f->table, word),
                                  tfo_cast(s, tfo_add_v2(s, hundreds, tens), TFO_FLOAT),
                                  tfo_normalizer_apply(s, f->scale, number)));
}

#define SAMPLE WORDS("a", "b", "old"), NUMBERS(3, 7, 11)
#define SAMPLE_DIGITS "float[3] [1210, 2112, 9014]"

static void map_digits(TfoScope *s, TfoOutputs element, void *fitted) {
  tfo_function_return(s, TFO_OUTPUTS(digits(s, fitted, element.data[0], element.data[1])));
}

static TfoTensor *first_of(TfoScope *s, TfoSession *session, const TfoData *d) {
  TfoDataIterator *iterator = tfo_data_iterator(s, d);
  assert_scope_ok(s);
  TfoTensor *value;
  bool more;
  assert_ok(tfo_data_start(iterator, session, TFO_NO_FEEDS));
  assert_ok(tfo_data_next(iterator, session, &value, &more));
  return value;
}

static TfoData *sample_digits(TfoScope *s, Fitted *f) {
  return tfo_data_map(s, tfo_data_slices(s, TFO_OUTPUTS(SAMPLE)), map_digits, f, .parallel = 2);
}

static void callbacks_and_later_fits_use_what_was_fitted(void **state) {
  TfoScope *s = *state;
  Fitted f = fit_all(s);
  TfoData *d = sample_digits(s, &f);
  TfoNormalizer *second = tfo_normalizer_fit(s, "second", d, NULL);
  TfoSession *session = session_for(s);
  assert_tensor(first_of(s, session, tfo_data_batch(s, d, 3)), SAMPLE_DIGITS);
  assert_gives(tfo_normalizer_mean(s, second), "float[] 4112");
  tfo_session_free(session);
}

static void look_up_in_own_table(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoTable *table = tfo_table_new(s, "inner", WORDS("a"), NUMBERS(4), tfo_f32(s, 0));
  tfo_function_return(s, TFO_OUTPUTS(tfo_table_lookup(s, table, element.data[0])));
}

static void a_callback_may_make_a_table(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_map(s, slices_of(s, WORDS("a")), look_up_in_own_table, NULL);
  TfoSession *session = session_for(s);
  assert_tensor(first_of(s, session, d), "float[] 4");
  tfo_session_free(session);
}

static void a_scope_with_reuse_finds_what_was_fitted(void **state) {
  TfoScope *s = *state;
  Fitted first = fit_all(s), again = fit_nothing(tfo_scope_with_reuse(s));
  assert_memory_equal(&first, &again, sizeof first);
  assert_ptr_not_equal(fit_all(tfo_scope_sub(tfo_scope_with_reuse(s), "other")).words, first.words);
}

static void save_fitted(TfoScope *s, const char *prefix) {
  fit_all(s);
  TfoSession *session = session_for(s);
  assert_ok(tfo_checkpoint_save(s, session, prefix, NULL));
  tfo_session_free(session);
  tfo_scope_free(s);
}

static void a_checkpoint_fills_a_program_that_fitted_nothing(void **state) {
  TfoScope *s = *state;
  const char *prefix = scratch_path("fitted");
  save_fitted(tfo_eager_is_on(s) ? tfo_scope_new() : tfo_eager_new(NULL), prefix);
  Fitted f = fit_nothing(s);
  TfoData *d = tfo_data_batch(s, sample_digits(s, &f), 3);
  TfoSession *session = session_for(s);
  assert_gives_error(tfo_vocabulary_lookup(s, f.words, WORDS("a")), TFO_INVALID_ARGUMENT,
                     "the vocabulary `words` is empty");
  TfoError *unfitted =
      try_in(s, session, tfo_buckets_lookup(s, f.ranges, NUMBERS(1)), &(TfoTensor *){NULL});
  assert_non_null(strstr(tfo_error_message(unfitted), "'ranges/bin_boundaries' has no value"));
  tfo_error_free(unfitted);

  assert_ok(tfo_checkpoint_restore(s, session, prefix, NULL));
  if (session) assert_ok(tfo_var_initialize(session));
  assert_gives(digits(s, &f, SAMPLE), SAMPLE_DIGITS);
  assert_tensor(first_of(s, session, d), SAMPLE_DIGITS);
  tfo_session_free(session);
}

static void a_checkpoint_with_other_ids_is_refused(void **state) {
  TfoScope *s = *state;
  const char *prefix = scratch_path("other");
  save_fitted(tfo_eager_new(NULL), prefix);
  tfo_vocabulary_new(s, "words", TFO_STRING, .num_oov_indices = 0, .mask_token = "");
  assert_fails(tfo_checkpoint_restore(s, NULL, prefix, NULL), TFO_INVALID_ARGUMENT,
               "'words/mask_token' is stored as string[0]");
}

static void assert_model_gives_digits(const char *path, bool frozen, TfoTensor *const *sample) {
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.frozen = frozen;
  TfoModel *model;
  TfoTensor *y;
  assert_ok(tfo_model_load(path, &options, &model));
  assert_ok(tfo_model_call(model, NULL, TFO_ARGUMENTS({"word", sample[0]}, {"number", sample[1]}),
                           TFO_STRINGS("y"), &y));
  assert_tensor(y, SAMPLE_DIGITS);
  tfo_model_free(model);
}

static void an_exported_model_holds_what_was_fitted(void **state) {
  TfoScope *s = *state;
  Fitted f = fit_all(s);
  TfoOutput word = tfo_placeholder(s, TFO_STRING, .shape = TFO_SHAPE(-1));
  TfoOutput number = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1));
  TfoSignature serve = {"serving_default", TFO_PORTS({"word", word}, {"number", number}),
                        TFO_PORTS({"y", digits(s, &f, word, number)})};
  TfoSession *session = session_for(s);
  const char *path = scratch_path("model");
  assert_ok(tfo_model_export(session, path, TFO_SIGNATURES(serve), NULL));
  TfoTensor *sample[2];
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(SAMPLE), TFO_NO_OPS, sample));
  tfo_session_free(session);
  assert_model_gives_digits(path, false, sample);
  assert_model_gives_digits(path, true, sample);
  tfo_tensor_free(sample[0]);
  tfo_tensor_free(sample[1]);
}

static void map_ids(TfoScope *s, TfoOutputs element, void *vocabulary) {
  tfo_function_return(s, TFO_OUTPUTS(tfo_vocabulary_lookup(s, vocabulary, element.data[0])));
}

/* Makes a whole pass over a snapshot of the id of "a". Gives whether the pass read it. */
static bool snapshot_of_id(TfoStrings tokens, const char *expected) {
  TfoScope *s = tfo_scope_new();
  TfoVocabulary *v = tfo_vocabulary_from(s, "v", tfo_strs(s, tokens));
  TfoData *kept = tfo_data_snapshot(s, tfo_data_map(s, slices_of(s, WORDS("a")), map_ids, v),
                                    scratch_path("ids"));
  TfoSession *session = session_for(s);
  assert_tensor(first_of(s, session, tfo_data_batch(s, kept, 2)), expected);
  bool was_read = tfo_data_snapshot_count(kept, TFO_SNAPSHOT_READ) > 0;
  tfo_session_free(session);
  tfo_scope_free(s);
  return was_read;
}

static void a_snapshot_notices_another_vocabulary(void **state) {
  (void)state;
  assert_false(snapshot_of_id(TFO_STRINGS("a", "b"), "int64[1] [1]"));
  assert_true(snapshot_of_id(TFO_STRINGS("a", "b"), "int64[1] [1]"));
  assert_false(snapshot_of_id(TFO_STRINGS("b", "a"), "int64[1] [2]"));
}

static void map_rows(TfoScope *s, TfoOutputs element, void *table) {
  tfo_function_return(s, TFO_OUTPUTS(tfo_table_lookup(s, table, element.data[0])));
}

/* The same for a snapshot with a name, of a table's rows for "a" and for an absent key. */
static bool named_snapshot_of_rows(bool is_eager, float row, float absent, const char *expected) {
  TfoScope *s = is_eager ? tfo_eager_new(NULL) : tfo_scope_new();
  TfoTable *table = tfo_table_new(s, "t", WORDS("a"), NUMBERS(row), tfo_f32(s, absent));
  TfoData *rows = tfo_data_map(s, slices_of(s, WORDS("a", "b")), map_rows, table);
  TfoData *kept =
      tfo_data_snapshot(s, rows, scratch_path("rows%d", is_eager), .snapshot_name = "n");
  TfoSession *session = session_for(s);
  assert_tensor(first_of(s, session, tfo_data_batch(s, kept, 3)), expected);
  bool was_read = tfo_data_snapshot_count(kept, TFO_SNAPSHOT_READ) > 0;
  tfo_session_free(session);
  tfo_scope_free(s);
  return was_read;
}

static void a_named_snapshot_notices_other_values_in_a_table(void **state) {
  bool is_eager = tfo_eager_is_on(*state);
  assert_false(named_snapshot_of_rows(is_eager, 1, 0, "float[2] [1, 0]"));
  assert_true(named_snapshot_of_rows(is_eager, 1, 0, "float[2] [1, 0]"));
  assert_false(named_snapshot_of_rows(is_eager, 2, 0, "float[2] [2, 0]"));
  assert_false(named_snapshot_of_rows(is_eager, 2, 5, "float[2] [2, 5]"));
}

static void a_fit_takes_feeds_and_a_session(void **state) {
  TfoScope *s = *state;
  TfoOutput fed = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1));
  TfoOutput stored = tfo_var_from(s, "stored", NUMBERS(0, 0));
  TfoSession *session = session_for(s);
  TfoTensor *numbers = value_in(s, session, NUMBERS(2, 4));
  TfoNormalizer *first =
      tfo_normalizer_fit(s, "first", slices_of(s, fed), NULL, .feeds = TFO_FEEDS({fed, numbers}));
  tfo_tensor_free(numbers);
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS,
                            TFO_OPS(tfo_var_assign(s, stored, NUMBERS(6, 8))), NULL));
  TfoNormalizer *second = tfo_normalizer_fit(s, "second", slices_of(s, tfo_var_read(s, stored)),
                                             NULL, .session = session);
  assert_ok(tfo_var_initialize(session));
  assert_gives(tfo_normalizer_mean(s, first), "float[] 3");
  assert_gives(tfo_normalizer_mean(s, second), "float[] 7");
  tfo_session_free(session);
}

static void a_lookup_or_an_export_before_initialising_is_an_error(void **state) {
  TfoScope *s = *state;
  TfoOutput ids = tfo_vocabulary_lookup(s, tfo_vocabulary_from(s, "v", WORDS("a")), WORDS("a"));
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_gives_error(ids, TFO_INVALID_ARGUMENT, "call tfo_var_initialize");
  TfoSignature serve = {"serving_default", TFO_NO_PORTS, TFO_PORTS({"ids", ids})};
  TfoError *error = tfo_model_export(session, scratch_path("empty"), TFO_SIGNATURES(serve), NULL);
  assert_non_null(strstr(tfo_error_message(error), "call tfo_var_initialize"));
  tfo_error_free(error);
  tfo_session_free(session);
}

static void bad_contents_are_refused_by_name(void **state) {
  TfoScope *s = *state;
  TfoOutput zero = tfo_f32(s, 0);
  TfoData *words = slices_of(s, WORDS("a")), *none = tfo_data_range(s, 0, 0, 1);
  assert_not_made(tfo_table_new(s, "t", WORDS("a", "b", "a"), NUMBERS(1, 2, 3), zero),
                  "the key 'a' occurs 2 times");
  assert_not_made(tfo_table_new(s, "t", WORDS("a"), NUMBERS(1, 2), zero),
                  "they are float[2] and the keys are string[1]");
  assert_not_made(tfo_table_new(s, "t", WORDS("a"), NUMBERS(1), tfo_i32(s, 0)),
                  "default_value is int32[]");
  assert_not_made(tfo_table_new(s, "t", NUMBERS(1), NUMBERS(1), zero),
                  "strings or integers, not float");
  assert_not_made(tfo_vocabulary_from(s, "v", WORDS("a", ""), .mask_token = ""),
                  "the mask token '' is among");
  assert_not_made(tfo_vocabulary_from(s, "v", WORDS("a", "b"), .max_tokens = 2), "it needs 3 ids");
  assert_not_made(tfo_vocabulary_fit(s, "v", words, NULL, .max_tokens = 1), "max_tokens is 1");
  assert_not_made(tfo_vocabulary_fit(s, "v", none, NULL), "'v': there are no tokens");
  assert_not_made(tfo_vocabulary_fit(s, "v", none, NULL, .mask_token = "x"),
                  "it must be an integer");
  assert_not_made(tfo_normalizer_fit(s, "n", words, NULL), "integer or floating, not string");
  assert_not_made(tfo_normalizer_fit(s, "n", none, NULL, .axis = 1), "no size for axis 1");
  assert_not_made(tfo_buckets_fit(s, "b", none, NULL, 4), "the data has no numbers");
  assert_not_made(tfo_buckets_fit(s, "b", slices_of(s, NUMBERS(1, INFINITY)), NULL, 4),
                  "holds inf");

  TfoVocabulary *v = tfo_vocabulary_fit(s, "v", words, NULL);
  assert_refused(tfo_vocabulary_lookup(s, v, tfo_i32(s, 1)), "tokens must be strings, not int32");
  assert_null(tfo_vocabulary_fit(s, "v", words, NULL));
  assert_scope_fails(s, TFO_ALREADY_EXISTS, "'v/tokens' is taken");
}

static void features_of_two_shapes_are_not_crossed(void **state) {
  TfoScope *s = *state;
  TfoOutput pair = WORDS("a", "b"), column = tfo_reshape(s, pair, tfo_i32s(s, TFO_INTS(2, 1)));
  assert_refused(tfo_feature_cross(s, TFO_OUTPUTS(pair, column), 9), "there are [2] and [2,1]");
  assert_refused(tfo_feature_cross(s, TFO_OUTPUTS(pair, NUMBERS(1, 2)), 9), "not float");
  assert_refused(tfo_feature_cross(s, TFO_OUTPUTS(pair), 9), "two features or more");
  assert_run_fails(s, tfo_feature_cross(s, TFO_OUTPUTS(pair, hidden(s, column)), 9),
                   "the shape of the first");
  TfoOutput empty = hidden(s, tfo_strs(s, TFO_NO_STRINGS));
  assert_value(s, tfo_feature_cross(s, TFO_OUTPUTS(empty, empty), 9), "int64[0] []");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_table_gives_rows_of_any_dtype),
      both_modes_test(files_give_what_clean_ones_give),
      both_modes_test(the_most_frequent_tokens_come_first),
      eager_test(tokens_may_hold_any_bytes),
      both_modes_test(unknown_tokens_share_buckets_or_are_an_error),
      both_modes_test(a_fit_reads_ragged_and_sparse_components),
      both_modes_test(a_normalizer_keeps_its_digits_and_leaves_out_nans),
      eager_test(the_edges_of_buckets_are_quantiles),
      both_modes_test(callbacks_and_later_fits_use_what_was_fitted),
      both_modes_test(a_callback_may_make_a_table),
      eager_test(a_scope_with_reuse_finds_what_was_fitted),
      both_modes_test(a_checkpoint_fills_a_program_that_fitted_nothing),
      eager_test(a_checkpoint_with_other_ids_is_refused),
      graph_test(an_exported_model_holds_what_was_fitted),
      cmocka_unit_test(a_snapshot_notices_another_vocabulary),
      both_modes_test(a_named_snapshot_notices_other_values_in_a_table),
      graph_test(a_fit_takes_feeds_and_a_session),
      graph_test(a_lookup_or_an_export_before_initialising_is_an_error),
      both_modes_test(bad_contents_are_refused_by_name),
      graph_test(features_of_two_shapes_are_not_crossed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
