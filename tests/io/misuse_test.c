/* Every public call of record.h and example.h, with arguments drawn from good and bad ones. */
#include <string.h>

#include "support/support.h"

static uint64_t seed = 3;
#define PICK(array) (array)[next_random(&seed) % (sizeof(array) / sizeof((array)[0]))]
#define OR_NULL(pointer) (next_random(&seed) % 5 ? (pointer) : NULL)

static const TfoDType dtypes[] = {TFO_INT64,    TFO_INT64, TFO_FLOAT, TFO_STRING,
                                  TFO_NO_DTYPE, 77,        -1};
static const char *const names[] = {"a", "b", "c", "d", "", "%s%n", NULL};

/* Frees the error, and tells whether there was one. */
static bool failed(TfoError *error) {
  bool has_failed = error;
  tfo_error_free(error);
  return has_failed;
}

static void files_survive_bad_arguments(void **state) {
  (void)state;
  const char *file = scratch_path("f");
  const char *paths[] = {file, file, file, scratch_path("."), scratch_path("no/such"), "", NULL};
  const char *compressions[] = {NULL, "", "GZIP", "ZLIB", "SNAPPY", "gzip"};
  TfoBytes records[] = {{"abc", 3}, {NULL, 0}, {NULL, 3}, {"a", SIZE_MAX}};
  for (int i = 0; i < 200; i++) {
    TfoRecordWriter *writer = NULL;
    const char *path = PICK(paths), *compression = PICK(compressions);
    bool is_bad = failed(tfo_record_writer_new(path, compression, OR_NULL(&writer)));
    assert_int_equal(is_bad, !writer);
    TfoBytes record = PICK(records);
    is_bad |= record.size > (record.data ? 3 : 0);
    assert_int_equal(failed(tfo_record_write(writer, record)), is_bad);
    if (i % 4 == 0) assert_int_equal(failed(tfo_record_writer_finish(writer)), !writer);
    tfo_record_writer_free(writer);

    TfoRecordReader *reader = NULL;
    path = PICK(paths);
    is_bad = failed(tfo_record_reader_new(path, OR_NULL(&reader)));
    assert_int_equal(is_bad, !reader);
    bool more = true, *flag = OR_NULL(&more);
    TfoBytes *place = OR_NULL(&record);
    assert_int_equal(failed(tfo_record_read(reader, place, flag)), !reader || !flag || !place);
    tfo_record_reader_free(reader);
  }
}

static void encoding_survives_bad_features_and_decoding_bad_bytes(void **state) {
  (void)state;
  TfoFeature lists[] = {{.ints = TFO_INTS(1, 2)},
                        {.ints = {NULL, 2}},
                        {.ints = {(int64_t[]){1}, SIZE_MAX}},
                        {.floats = TFO_FLOATS(1)},
                        {.bytes = TFO_BYTES_LIST({"ab", 2})},
                        {.bytes = TFO_BYTES_LIST({NULL, 2})},
                        {.bytes = TFO_BYTES_LIST({"", SIZE_MAX})},
                        {.strings = TFO_STRINGS("a", NULL)},
                        {0}};
  int encoded = 0;
  for (int i = 0; i < 5000; i++) {
    TfoFeature features[2];
    for (int k = 0; k < 2; k++) {
      features[k] = PICK(lists);
      features[k].name = PICK(names);
      features[k].dtype = PICK(dtypes);
    }
    TfoBytes bytes = {0};
    TfoFeatures given = {OR_NULL(features), i % 3};
    if (failed(tfo_example_encode(given, OR_NULL(&bytes)))) continue;
    encoded++;
    bool is_changed = i % 2;
    if (is_changed) ((uint8_t *)bytes.data)[next_random(&seed) % bytes.size] ^= 1 << i % 8;
    TfoExample *example = NULL;
    bool is_bad = failed(tfo_example_decode(bytes, OR_NULL(&example)));
    assert_int_equal(is_bad, !example);
    if (!is_changed)
      assert_int_equal(tfo_example_features(example).count, is_bad ? 0 : given.count);
    assert_null(tfo_example_find(example, NULL));
    tfo_example_free(example);
    tfo_bytes_free(&bytes);
  }
  assert_true(encoded > 1000);
  assert_true(failed(tfo_example_decode((TfoBytes){NULL, 1}, &(TfoExample *){NULL})));
  assert_true(failed(tfo_example_decode((TfoBytes){"", SIZE_MAX}, &(TfoExample *){NULL})));
}

static void building_survives_bad_arguments(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  TfoOutput text = tfo_str(s, ""), none = {NULL, 0};
  TfoOutput pool[] = {text, text, tfo_i64(s, 1), none, {text.op, 4}, tfo_str(other, "")};
  TfoShape shapes[] = {TFO_SCALAR,        TFO_SCALAR,    TFO_SHAPE(-1),
                       TFO_SHAPE(0),      TFO_SHAPE(-2), {NULL, 2},
                       TFO_UNKNOWN_SHAPE, {NULL, 300},   TFO_SHAPE(INT64_MAX, 3)};
  TfoData *strings = tfo_data_tensors(s, TFO_OUTPUTS(text));
  TfoData *datasets[] = {strings, strings, tfo_data_range(s, 0, 1, 1),
                         tfo_data_range(other, 0, 1, 1), NULL};
  for (int i = 0; i < 2000; i++) {
    TfoFeatureSpec spec = {.name = PICK(names), .sparse = i % 5 == 0};
    spec.dtype = PICK(dtypes);
    spec.shape = PICK(shapes);
    if (i % 2) spec.fill = PICK(pool);
    TfoFeatureSpecs specs = {OR_NULL(&spec), i % 7 != 0};
    TfoScope *scope = OR_NULL(s);
    TfoOutput any = PICK(pool);
    bool built = false;
    TfoFeatureSpecs context = i % 11 < 5 ? specs : TFO_NO_FEATURE_SPECS;
    switch (i % 9) {
      case 0: built = tfo_data_records(scope, any); break;
      case 1: built = tfo_data_examples(scope, PICK(datasets), specs); break;
      case 2:
        built = tfo_example_dense(tfo_example_parse(scope, any, specs), PICK(names)).op;
        break;
      case 3: built = tfo_data_sequence_examples(scope, PICK(datasets), context, specs); break;
      case 4:
      case 5: {
        TfoExampleValues *lists = tfo_sequence_example_parse(scope, any, context, specs).lists;
        built = tfo_example_length(lists, PICK(names)).op;
        break;
      }
      default:
        built = tfo_example_sparse(tfo_example_parse(scope, any, specs), PICK(names)).values.op;
    }
    assert_int_equal(failed(tfo_scope_take_error(s)), scope && !built);
  }
  tfo_scope_free(other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(files_survive_bad_arguments),
      cmocka_unit_test(encoding_survives_bad_features_and_decoding_bad_bytes),
      both_modes_test(building_survives_bad_arguments),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
