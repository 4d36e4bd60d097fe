/* Every public call of the data layer, with arguments drawn from the sound and the unsound. */
#include <math.h>
#include <string.h>

#include "data/reader.h"

enum { ROUNDS = 120 };

typedef struct Pool {
  uint64_t seed;
  TfoScope *own, *other;
  TfoData *data[5];
  TfoOutput values[8];
  TfoDataIterator *iterators[3];
  TfoSession *sessions[3];
} Pool;

#define PICK(pool, array) (array)[next_random(&(pool)->seed) % (sizeof(array) / sizeof *(array))]

static const int64_t sizes[] = {INT64_MIN, -2, -1, 0, 1, 2, 3, INT32_MAX, INT64_MAX};
static const TfoBody bodies[] = {NULL, square, is_odd, copies};
static const TfoDType dtypes[] = {TFO_NO_DTYPE, TFO_INT64, TFO_STRING, TFO_VARIANT, (TfoDType)99};
static const char *const texts[] = {NULL, "", "1", "absent/*"};
static const int field_counts[] = {0, -1, 1000};
static int64_t three = 3;

#define S (next_random(&p->seed) % 8 ? p->own : NULL)
#define D PICK(p, p->data)
#define N PICK(p, sizes)
#define F PICK(p, bodies), NULL
#define X PICK(p, p->values)
#define FLAG (next_random(&p->seed) % 2)
#define XS (FLAG ? TFO_OUTPUTS(X) : (TfoOutputs){NULL, FLAG})
#define SHAPE ((TfoShape){FLAG ? &N : NULL, (int)(next_random(&p->seed) % 4) - 2})
#define SPECS (FLAG ? TFO_SPECS({PICK(p, dtypes), SHAPE}) : (TfoSpecs){NULL, FLAG})
#define TEXTS (FLAG ? TFO_STRINGS(PICK(p, texts)) : (TfoStrings){NULL, FLAG})

/* A dataset comes back exactly when no error does, and an error says something. */
static void settle(Pool *p, const TfoData *data) {
  TfoError *error = tfo_scope_take_error(p->own);
  assert_false(data && error);
  assert_true(!error || *tfo_error_message(error));
  tfo_error_free(error);
  assert_int_equal(tfo_data_handle(data).op != NULL, data != NULL);
  assert_int_equal(tfo_data_specs(data).count, tfo_data_dtypes(data).count);
  assert_int_equal(tfo_data_specs(data).count, tfo_data_shapes(data).count);
}

static void misuse_sources(Pool *p) {
  settle(p, tfo_data_tensors(S, XS));
  settle(p, tfo_data_slices(S, XS));
  settle(p, tfo_data_range(S, N, N, N));
  settle(p, tfo_data_files(S, TEXTS));
  settle(p, tfo_data_generate(S, SPECS, FLAG ? tens : NULL, &three));
  settle(p, tfo_data_adopt(S, X, SPECS));
  settle(p, tfo_data_lines(S, X, .skip_lines = N, .skip_blank = FLAG));
  settle(p, tfo_data_csv(S, X, (FLAG ? TFO_DTYPES(PICK(p, dtypes)) : (TfoDTypes){NULL, FLAG}),
                         .separator = FLAG ? ',' : 0, .names = TEXTS, .defaults = TEXTS,
                         .columns = {FLAG ? &N : NULL, FLAG}, .missing = PICK(p, texts)));
}

static void misuse_steps(Pool *p) {
  settle(p, tfo_data_map(S, D, PICK(p, bodies), NULL, .parallel = N, .unordered = FLAG));
  settle(p, tfo_data_filter(S, D, F));
  settle(p, tfo_data_take_while(S, D, F));
  settle(p, tfo_data_flat_map(S, D, F));
  settle(p, tfo_data_interleave(S, D, PICK(p, bodies), NULL, N, .block_length = N, .parallel = N));
  settle(p,
         tfo_data_parallel_interleave(S, D, PICK(p, bodies), NULL, N, .block_length = N,
                                      .buffer_output_elements = N, .prefetch_input_elements = N));
  settle(p, tfo_data_batch(S, D, N, .drop_remainder = FLAG));
  settle(p, tfo_data_padded_batch(S, D, N, .fill = XS,
                                  .shapes = FLAG ? TFO_SHAPES(SHAPE) : (TfoShapes){NULL, FLAG}));
  settle(p, tfo_data_unbatch(S, D));
  settle(p, tfo_data_shuffle(S, D, N, .seed = N));
  settle(p, tfo_data_repeat(S, D, N));
  settle(p, tfo_data_take(S, D, N));
  settle(p, tfo_data_skip(S, D, N));
  settle(p, tfo_data_shard(S, D, N, N));
  settle(p, tfo_data_zip(S, D, D));
  settle(p, tfo_data_concatenate(S, D, D));
  settle(p, tfo_data_cache(S, D));
  settle(p, tfo_data_prefetch(S, D, N));
  tfo_data_return(S, D);
  settle(p, NULL);
  assert_null(tfo_data_batch(S, D, 2, .field_count = PICK(p, field_counts)));
  settle(p, NULL);
}

static void keep_state(TfoScope *s, TfoOutputs state, TfoOutputs element, void *gives) {
  tfo_data_scan_return(s, state, gives ? element : TFO_NO_OUTPUTS);
}

static void give_group(TfoScope *s, TfoOutput key, const TfoData *group, void *gives) {
  (void)key;
  if (gives) tfo_data_return(s, group);
}

#define BODY PICK(p, bodies)
#define FOLD (FLAG || FLAG ? keep_state : NULL)
#define USER (FLAG ? p : NULL)
#define DS (FLAG || FLAG ? TFO_DATASETS(D, D) : (TfoDatasets){NULL, FLAG})
#define INTS ((TfoInts){FLAG ? sizes + 4 : NULL, next_random(&p->seed) % 4})
#define SHARES ((TfoFloats){FLAG ? shares + FLAG + FLAG : NULL, next_random(&p->seed) % 3})

static void misuse_everyday_steps(Pool *p) {
  static const float shares[] = {NAN, 0.5f, 0.5f, -1};
  settle(p,
         tfo_data_window(S, D, N, .shift = N, .stride = N, .drop_remainder = FLAG, .stack = FLAG));
  settle(p, tfo_data_window_computed(S, D, X, .stack = FLAG));
  settle(p, tfo_data_group_by_window(S, D, BODY, FLAG ? give_group : NULL, USER, N,
                                     .window_size_func = BODY));
  settle(p, tfo_data_group_by_reducer(S, D, BODY, XS, FOLD, USER));
  settle(p, tfo_data_bucket_by_sequence_length(S, D, BODY, NULL, INTS, INTS, .fill = XS,
                                               .pad_to_bucket_boundary = FLAG, .no_padding = FLAG));
  settle(p, tfo_data_sample_from_datasets(S, DS, .weights = SHARES, .seed = N));
  settle(p, tfo_data_choose_from_datasets(S, DS, D));
  settle(p,
         tfo_data_rejection_resample(S, D, BODY, NULL, SHARES, .initial_dist = SHARES, .seed = N));
  settle(p, tfo_data_scan(S, D, XS, FOLD, USER));
  settle(p, tfo_data_enumerate(S, D, .start = N, .name = PICK(p, texts)));
  settle(p, tfo_data_zip_all(S, DS));
  settle(p, tfo_data_ragged_batch(S, D, N));
  settle(p, tfo_data_range_computed(S, X, X, X));
  settle(p, tfo_data_repeat_computed(S, D, X));
  settle(p, tfo_data_take_computed(S, D, X));
  settle(p, tfo_data_skip_computed(S, D, X));
  settle(p, tfo_data_shard_computed(S, D, X, X));
  settle(p, tfo_data_shuffle_computed(S, D, X));
  settle(p, tfo_data_batch_computed(S, D, X));
  settle(p, tfo_data_padded_batch_computed(S, D, X));
  settle(p, tfo_data_with_names(S, D, TEXTS));
  settle(p, tfo_data_select(S, D, TEXTS));
  settle(p, tfo_data_nested(S, XS));
}

/* A value comes back exactly when no error does, unless the scope was NULL. */
static void settle_value(Pool *p, TfoOutput value) {
  TfoError *error = tfo_scope_take_error(p->own);
  assert_false(value.op && error);
  tfo_error_free(error);
}

#define NAME PICK(p, texts)
#define ELEMENT (FLAG ? XS : TFO_OUTPUTS(named))
#define RAGGED ((TfoRagged){X, XS})

static void misuse_values(Pool *p) {
  TfoOutput named = tfo_data_named(S, NAME, X);
  settle_value(p, named);
  settle_value(p, tfo_data_get(S, ELEMENT, NAME));
  settle_value(p, tfo_data_get_sparse(S, ELEMENT, NAME).values);
  settle_value(p, tfo_data_get_ragged(S, ELEMENT, NAME).values);
  settle_value(p, tfo_data_set(S, ELEMENT, NAME, X).data[0]);
  settle_value(p, tfo_data_set_sparse(S, ELEMENT, NAME, (TfoSparse){X, X, X}).data[0]);
  settle_value(p, tfo_data_set_ragged(S, ELEMENT, NAME, RAGGED).data[0]);
  settle_value(p, tfo_at(tfo_data_drop(S, ELEMENT, NAME), 0));
  settle_value(p, tfo_data_reduce(S, D, XS, FOLD, USER).data[0]);
  settle_value(p, tfo_data_cardinality(S, D));
  assert_int_equal(tfo_data_find(D, NAME), -1);
  tfo_data_scan_return(S, XS, XS);
  settle(p, NULL);

  settle_value(p, tfo_ragged(S, X, X).values);
  settle_value(p, tfo_ragged_from_lengths(S, X, X).values);
  settle_value(p, tfo_ragged_row_lengths(S, RAGGED));
  settle_value(p, tfo_ragged_row_ids(S, RAGGED));
  settle_value(p, tfo_ragged_split(S, X, .sep = NAME, .maxsplit = N).values);
  settle_value(p, tfo_ragged_split_characters(S, X).values);
  settle_value(p, tfo_ragged_from_dense(S, X, .lengths = X, .padding = X).values);
  settle_value(p, tfo_ragged_densify(S, RAGGED, .fill = X, .shape = SHAPE));
  settle_value(p, tfo_ragged_from_sparse(S, (TfoSparse){X, X, X}).values);
  settle_value(p, tfo_ragged_to_sparse(S, RAGGED).values);
  settle_value(p, tfo_ragged_serialize(S, RAGGED));
  settle_value(p, tfo_ragged_deserialize(S, X).values);
}

#define READER PICK(p, p->iterators), PICK(p, p->sessions)
#define FEEDS (FLAG ? TFO_NO_FEEDS : FLAG ? TFO_FEEDS({X, NULL}) : (TfoFeeds){NULL, 1})

static void misuse_iterators(Pool *p) {
  const char *paths[] = {NULL, "", scratch_path("position"), scratch_path(".")};
  TfoTensor *value = NULL;
  bool more;
  tfo_error_free(tfo_data_start(READER, FEEDS));
  tfo_error_free(tfo_data_restart(READER));
  tfo_error_free(tfo_data_save(READER, PICK(p, paths)));
  tfo_error_free(tfo_data_restore(READER, PICK(p, paths)));
  tfo_error_free(tfo_data_next(READER, FLAG ? &value : NULL, FLAG ? &more : NULL));
  tfo_tensor_free(value);
  value = NULL;
  tfo_error_free(
      tfo_data_run(READER, FEEDS, XS, TFO_NO_OPS, FLAG ? &value : NULL, FLAG ? &more : NULL));
  tfo_tensor_free(value);
}

static void misuse_never_crashes(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  Reader own = reader_start(s, numbers(s, 3)), foreign = reader_start(other, numbers(other, 3));
  TfoOutput words = tfo_strs(s, TFO_STRINGS("a"));
  Pool pool = {
      1,
      s,
      other,
      {NULL, numbers(s, 3), tfo_data_batch(s, numbers(s, 3), 2),
       tfo_data_slices(s, TFO_OUTPUTS(words)), numbers(other, 3)},
      {{0},
       {words.op, 7},
       words,
       tfo_i64(s, 1),
       tfo_data_handle(numbers(s, 1)),
       tfo_i64(other, 1),
       tfo_i64s(s, TFO_INTS(0, 1)),
       tfo_constant(s, TFO_INT64, TFO_SHAPE(2, 1), (int64_t[]){0, 1})},
      {NULL, own.iterator, foreign.iterator},
      {NULL, own.session, foreign.session},
  };
  Pool *p = &pool;
  for (int round = 0; round < ROUNDS; round++) {
    tfo_data_inputs(PICK(p, p->iterators));
    settle(p, NULL);
    misuse_iterators(p);
  }
  for (int round = 0; round < ROUNDS; round++) {
    misuse_sources(p);
    misuse_steps(p);
    misuse_everyday_steps(p);
    misuse_values(p);
    tfo_data_pull(S, FLAG ? tfo_data_iterator(S, D) : PICK(p, p->iterators));
    settle(p, NULL);
  }
  tfo_session_free(own.session);
  tfo_session_free(foreign.session);
  tfo_scope_free(other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(misuse_never_crashes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
