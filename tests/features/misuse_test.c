/* Every call of this layer with arguments drawn from good and bad ones, and with memory short. */
#include <math.h>

#include "driver.h"
#include "support/starve.h"
#include "support/support.h"

static uint64_t seed = 3;
#define PICK(array) (array)[next_random(&seed) % (sizeof(array) / sizeof((array)[0]))]

static TfoOutput ones(TfoScope *s, TfoDType dtype, TfoInts shape) {
  return tfo_fill(s, tfo_i32s(s, shape), tfo_scalar(s, dtype, 1));
}

static void assert_built_or_failed(TfoScope *s, TfoScope *used, const void *result, int *built) {
  TfoError *error = tfo_scope_take_error(s);
  assert_true(result ? !error : error || !used);
  tfo_error_free(error);
  *built += result != NULL;
}

static void bad_arguments_are_errors(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  TfoOutput image = ones(s, TFO_FLOAT, TFO_INTS(5, 4, 3));
  TfoOutput values[] = {image,
                        image,
                        image,
                        ones(s, TFO_UINT8, TFO_INTS(2, 3, 3, 1)),
                        ones(s, TFO_FLOAT, TFO_INTS(0, 0, 3)),
                        ones(s, TFO_COMPLEX64, TFO_INTS(2, 3)),
                        ones(s, TFO_BOOL, TFO_INTS(3)),
                        tfo_i32s(s, TFO_INTS(3, 2)),
                        tfo_i64s(s, TFO_INTS(3, 2)),
                        tfo_str(s, "a"),
                        tfo_strs(s, TFO_STRINGS("a", "b")),
                        tfo_optional_none(s),
                        tfo_f32(other, 1),
                        {NULL, 0},
                        {image.op, 7}};
  double numbers[] = {0, 1, 1, 1, 2, 2, 3, 3, 4, 0.25, -1, -300, 0x1p40};
  const char *texts[] = {NULL, "", "1", "hann", "bicubic", "kaiser_bessel_derived"};
  TfoScope *scopes[] = {s, s, s, s, s, s, s, NULL};
  int built = 0, count = 0;
  for (int round = 0; round < (tfo_eager_is_on(s) ? 40 : 5); round++) {
    for (const Call *call = calls; call->name; call++, count++) {
      char name[32];
      snprintf(name, sizeof name, "fitted%d", count);
      TfoScope *used = PICK(scopes);
      Arguments a = {.root = used, .name = round % 5 == 4 ? NULL : name, .text = PICK(texts)};
      a.x = PICK(values);
      a.constant = PICK(values);
      for (int i = 0; i < NUMBER_COUNT; i++) a.numbers[i] = PICK(numbers);
      assert_built_or_failed(s, used, call->build(used, &a).op, &built);
    }
  }
  assert_int_in_range(built, count / 20, count / 2);
  tfo_scope_free(other);
}

static void null_and_foreign_objects_are_errors(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  TfoOutput x = tfo_i64s(s, TFO_INTS(1, 2)), foreign = tfo_i64s(other, TFO_INTS(1, 2));
  TfoTable *table = tfo_table_new(other, "t", foreign, foreign, tfo_i64(other, 0));
  TfoVocabulary *vocabulary = tfo_vocabulary_new(other, "v", TFO_INT64);
  TfoNormalizer *normalizer = tfo_normalizer_new(other, "n", TFO_SHAPE(2));
  TfoBuckets *buckets = tfo_buckets_new(other, "b", 2);
  assert_scope_ok(other);
  int built = 0;
#define REFUSED(result) assert_built_or_failed(s, s, result, &built)
  for (int is_foreign = 0; is_foreign < 2; is_foreign++) {
    REFUSED(tfo_table_lookup(s, is_foreign ? table : NULL, x).op);
    REFUSED(tfo_vocabulary_lookup(s, is_foreign ? vocabulary : NULL, x).op);
    REFUSED(tfo_vocabulary_tokens(s, is_foreign ? vocabulary : NULL).op);
    REFUSED(tfo_normalizer_apply(s, is_foreign ? normalizer : NULL, x).op);
    REFUSED(tfo_buckets_lookup(s, is_foreign ? buckets : NULL, x).op);
    REFUSED(tfo_table_from_data(s, "t", is_foreign ? tfo_data_range(other, 0, 1, 1) : NULL, x));
  }
  REFUSED(tfo_table_new(s, "t", foreign, x, tfo_i64(s, 0)));
  REFUSED(tfo_table_new(s, NULL, x, x, tfo_i64(s, 0)));
  REFUSED(tfo_table_from_data(s, "t", tfo_data_range(s, 0, 1, 1), tfo_i64(s, 0)));
  REFUSED(tfo_vocabulary_new(s, "v", (TfoDType)77));
  REFUSED(tfo_vocabulary_new_with(s, "v", TFO_STRING, &(TfoVocabularyOptions){.field_count = 1}));
  REFUSED(tfo_vocabulary_load(s, "v", NULL));
  REFUSED(tfo_normalizer_new(s, "n", TFO_SHAPE(-1)));
  REFUSED(tfo_normalizer_new(s, "n", ((TfoShape){NULL, 2})));
  REFUSED(tfo_buckets_new(s, "b", 1));
  REFUSED(tfo_feature_cross(s, ((TfoOutputs){NULL, 2}), 5).op);
  REFUSED(tfo_feature_cross_sparse(s, ((TfoSparses){NULL, 2}), TFO_NO_OUTPUTS, 5).values.op);
  REFUSED(tfo_image_adjust_brightness(s, x, NAN).op);
  assert_int_equal(built, 0);
  assert_int_equal(tfo_vocabulary_size(NULL), -1);
  tfo_scope_free(other);
}

static TfoError *finish(TfoScope *s, const void *result) {
  TfoError *error = tfo_scope_take_error(s);
  assert_true(result || error);
  tfo_scope_free(s);
  return error;
}

static TfoError *build_in_a_graph(void) {
  TfoScope *s = tfo_scope_new();
  TfoOutput words = tfo_strs(s, TFO_STRINGS("a", "b"));
  TfoOutput ids = tfo_vocabulary_lookup(s, tfo_vocabulary_from(s, "v", words), words);
  TfoTable *table = tfo_table_new(s, "t", words, words, tfo_str(s, ""));
  TfoOutput crossed = tfo_feature_cross(s, TFO_OUTPUTS(ids, tfo_table_lookup(s, table, words)), 5);
  return finish(s, crossed.op);
}

static TfoError *fit_a_vocabulary(void) {
  TfoScope *s = tfo_eager_new(NULL);
  return finish(s, tfo_vocabulary_fit(s, "v", tfo_data_range(s, 0, 3, 1), NULL));
}

static TfoError *fit_a_normalizer(void) {
  TfoScope *s = tfo_eager_new(NULL);
  return finish(s, tfo_normalizer_fit(s, "n", tfo_data_range(s, 0, 3, 1), NULL));
}

static TfoError *fit_buckets(void) {
  TfoScope *s = tfo_eager_new(NULL);
  return finish(s, tfo_buckets_fit(s, "b", tfo_data_range(s, 0, 3, 1), NULL, 2));
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  starve(build_in_a_graph);
  starve(fit_a_vocabulary);
  starve(fit_a_normalizer);
  starve(fit_buckets);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(bad_arguments_are_errors),
      both_modes_test(null_and_foreign_objects_are_errors),
      cmocka_unit_test(each_failed_allocation_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
