#include "support/starve.h"
#include "support/support.h"

static const char *path;

static TfoError *write_and_read(void) {
  TfoRecordWriter *writer = NULL;
  TfoRecordReader *reader = NULL;
  TfoExample *example = NULL;
  TfoBytes encoded, record;
  bool more;
  TfoError *error =
      tfo_example_encode(TFO_FEATURES({"a", TFO_STRING, .strings = TFO_STRINGS("b")}), &encoded);
  if (!error) error = tfo_record_writer_new(path, "GZIP", &writer);
  if (!error) error = tfo_record_write(writer, encoded);
  if (!error) error = tfo_record_writer_finish(writer);
  tfo_record_writer_free(writer);
  writer = NULL;
  if (!error) error = tfo_record_writer_append(path, NULL, &writer);
  if (!error) error = tfo_record_writer_finish(writer);
  if (!error) error = tfo_record_reader_new(path, &reader);
  if (!error) error = tfo_record_read(reader, &record, &more);
  if (!error) error = tfo_example_decode(record, &example);
  if (!error) assert_string_equal(tfo_example_find(example, "a")->bytes.data[0].data, "b");
  tfo_example_free(example);
  tfo_record_reader_free(reader);
  tfo_record_writer_free(writer);
  tfo_bytes_free(&encoded);
  return error;
}

static TfoError *build_a_pipeline(void) {
  TfoScope *s = tfo_scope_new();
  TfoData *data = tfo_data_examples(
      s, tfo_data_records(s, tfo_str(s, path)),
      TFO_FEATURE_SPECS({"a", TFO_STRING, .sparse = true}, {"n", .dtype = TFO_INT64}));
  TfoError *error = tfo_scope_take_error(s);
  if (!error) assert_int_equal(tfo_data_specs(data).count, 2);
  tfo_scope_free(s);
  return error;
}

static TfoError *encode_and_parse_a_sequence(void) {
  TfoFeatures steps = TFO_FEATURES({"a", TFO_STRING, .strings = TFO_STRINGS("b")});
  TfoBytes encoded;
  TfoExample *example = NULL;
  TfoError *error = tfo_sequence_example_encode(steps, TFO_FEATURE_LISTS({"c", steps}), &encoded);
  if (!error) error = tfo_sequence_example_decode(encoded, &example);
  if (!error) assert_int_equal(tfo_example_find_list(example, "c")->steps.count, 1);
  tfo_example_free(example);
  tfo_bytes_free(&encoded);
  if (error) return error;
  TfoScope *s = tfo_scope_new();
  TfoFeatureSpecs specs =
      TFO_FEATURE_SPECS({"a", TFO_STRING, .shape = TFO_RAGGED_SHAPE}, {"n", .dtype = TFO_INT64});
  TfoData *data =
      tfo_data_sequence_examples(s, tfo_data_tensors(s, TFO_OUTPUTS(tfo_str(s, ""))), specs, specs);
  error = tfo_scope_take_error(s);
  if (!error) assert_int_equal(tfo_data_specs(data).count, 5);
  tfo_scope_free(s);
  return error;
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  path = scratch_path("starved");
  starve(write_and_read);
  starve(build_a_pipeline);
  starve(encode_and_parse_a_sequence);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failed_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
