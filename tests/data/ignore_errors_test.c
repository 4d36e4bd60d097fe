#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "data/reader.h"

#define assert_logged(log, index, code, text) \
  assert_fails(copy_of(tfo_data_error_at(log, index)), code, text)

static TfoError *copy_of(const TfoError *error) {
  return error ? tfo_error_new(tfo_error_code(error), tfo_error_message(error)) : NULL;
}

static void bad_rows_and_files_are_counted_and_named(void **state) {
  TfoScope *s = *state;
  text_file(s, "a.csv", "n\n1\ntwo\n3\n\"4\n5\n");
  text_file(s, "b.csv", "m\n6\n");
  text_file(s, "c.csv", "n\n7\n");
  TfoOutput files = tfo_strs(s, TFO_STRINGS("a.csv", "b.csv", "absent.csv", "c.csv"));
  TfoDataErrorLog *log = tfo_data_error_log(s);
  TfoData *d = tfo_data_csv(s, files, TFO_DTYPES(TFO_INT32), .names = TFO_STRINGS("n"));
  d = tfo_data_ignore_errors(s, d, .log = log);
  assert_int_equal(tfo_data_find(d, "n"), 0);
  assert_elements(s, tfo_data_batch(s, d, 3), "[1, 3, 5] [7]");
  assert_int_equal(tfo_data_error_count(log), 4);
  assert_string_equal(
      tfo_error_message(tfo_data_error_at(log, 0)),
      "element 1: a.csv, line 3: column 1, \"two\", is not a valid int32; see .missing");
  assert_logged(log, 1, TFO_INVALID_ARGUMENT, "a.csv, line 5: a quote is never closed");
  assert_logged(log, 2, TFO_INVALID_ARGUMENT, "b.csv, line 1: the header");
  assert_logged(log, 3, TFO_NOT_FOUND, "absent.csv: cannot open");
  assert_null(tfo_data_error_at(log, 4));
  assert_null(tfo_data_error_at(log, -1));
}

/* Each record of one byte takes 17 in the file: 12 before it and 4 after. */
static void the_sound_records_of_a_damaged_file_are_read(void **state) {
  TfoScope *s = *state;
  TfoRecordWriter *writer;
  assert_ok(tfo_record_writer_new("whole", NULL, &writer));
  for (const char *letter = "abcdef"; *letter; letter++)
    assert_ok(tfo_record_write(writer, (TfoBytes){letter, 1}));
  assert_ok(tfo_record_writer_finish(writer));
  tfo_record_writer_free(writer);
  char bytes[6 * 17];
  FILE *file = fopen("whole", "rb");
  assert_int_equal(fread(bytes, 1, sizeof bytes, file), sizeof bytes);
  fclose(file);
  bytes[17 + 12]++;
  bytes[3 * 17 + 1]++;
  write_file("damaged", bytes, sizeof bytes - 1);

  const char *sound = "[\"a\", \"c\", \"e\", \"a\", \"b\", \"c\", \"d\", \"e\", \"f\"]";
  TfoDataErrorLog *log = tfo_data_error_log(s);
  TfoData *d = tfo_data_records(s, tfo_strs(s, TFO_STRINGS("damaged", "whole")));
  assert_elements(s, tfo_data_batch(s, tfo_data_ignore_errors(s, d, .log = log), 99), sound);
  assert_int_equal(tfo_data_error_count(log), 3);
  assert_logged(log, 0, TFO_DATA_LOSS, "damaged: record 1: its checksum");
  assert_logged(log, 1, TFO_DATA_LOSS, "damaged: record 3: the checksum of its length");
  assert_logged(log, 2, TFO_DATA_LOSS, "damaged: record 5: the file is cut short");

  TfoOutput raw =
      tfo_ignore_errors_dataset(s, tfo_data_handle(d), tfo_data_dtypes(d), tfo_data_shapes(d));
  assert_elements(s, tfo_data_batch(s, tfo_data_adopt(s, raw, TFO_NO_SPECS), 99), sound);
}

static void load(TfoScope *s, TfoOutputs path, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_read_file(s, path.data[0])));
}

static void image_width(TfoScope *s, TfoOutputs contents, void *user) {
  (void)user;
  TfoOutput sizes = tfo_shape(s, tfo_decode_jpeg(s, contents.data[0]));
  tfo_function_return(s, TFO_OUTPUTS(tfo_gather(s, sizes, tfo_i32(s, 1))));
}

static void write_jpeg(TfoScope *s, const char *path, int width, size_t part) {
  TfoOutput grey = tfo_fill(s, tfo_i32s(s, TFO_INTS(40, width, 1)), tfo_scalar(s, TFO_UINT8, 9));
  TfoTensor *jpeg = evaluate(s, tfo_encode_jpeg(s, grey));
  write_file(path, tfo_tensor_string(jpeg, 0).data, tfo_tensor_string(jpeg, 0).size / part);
  tfo_tensor_free(jpeg);
}

static void a_bad_image_is_named_by_its_path(void **state) {
  TfoScope *s = *state;
  write_jpeg(s, "0.jpg", 10, 1);
  write_jpeg(s, "1.jpg", 11, 2);
  text_file(s, "2.jpg", "<html>Not found</html>");
  write_jpeg(s, "3.jpg", 13, 1);
  TfoOutput paths = tfo_strs(s, TFO_STRINGS("0.jpg", "1.jpg", "2.jpg", "3.jpg", "4.jpg"));
  for (int64_t parallel = 0; parallel <= 4; parallel += 4) {
    TfoDataErrorLog *log = tfo_data_error_log(s);
    TfoData *d = tfo_data_map(s, tfo_data_slices(s, TFO_OUTPUTS(paths)), load, NULL);
    d = tfo_data_map(s, d, image_width, NULL, .parallel = parallel);
    d = tfo_data_repeat(s, tfo_data_ignore_errors(s, d, .log = log), 2);
    assert_elements(s, d, "10 13 10 13");
    assert_int_equal(tfo_data_error_count(log), 6);
    for (int first = 0; first < 6; first += 3) {
      assert_logged(log, first, TFO_INVALID_ARGUMENT, "element 1 (1.jpg): ");
      assert_logged(log, first + 1, TFO_INVALID_ARGUMENT, "element 2 (2.jpg): Unknown image");
      assert_logged(log, first + 2, TFO_NOT_FOUND, "element 4 (4.jpg): ");
    }
  }
}

/* Element i fails with codes[i], or is i where that is TFO_OK. The codes repeat. */
static TfoError *fail_by_turns(int64_t index, TfoTensor **values, void *codes) {
  TfoCode code = ((const TfoCode *)codes)[index % 4];
  return code ? tfo_error_new(code, "as told")
              : tfo_tensor_new(TFO_INT64, TFO_SCALAR, &index, values);
}

static TfoData *failing(TfoScope *s, const TfoCode *codes) {
  return tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), fail_by_turns, (void *)codes);
}

static void only_bad_data_is_ignored_and_not_for_ever(void **state) {
  TfoScope *s = *state;
  static const TfoCode mixed[] = {TFO_DATA_LOSS, TFO_OK, TFO_UNKNOWN, TFO_RESOURCE_EXHAUSTED};
  static const TfoCode all[] = {TFO_DATA_LOSS, TFO_DATA_LOSS, TFO_DATA_LOSS, TFO_DATA_LOSS};
  assert_pass_fails(s, tfo_data_ignore_errors(s, failing(s, mixed)), "1", TFO_RESOURCE_EXHAUSTED,
                    "generated element 3: as told");
  TfoDataErrorLog *log = tfo_data_error_log(s);
  TfoData *d = tfo_data_ignore_errors(s, failing(s, all), .log = log,
                                      .most_in_a_row = TFO_DATA_MAX_LOGGED + 1);
  assert_pass_fails(s, d, "", TFO_DATA_LOSS, ".most_in_a_row, 1001, have failed: element 1001");
  assert_true(tfo_data_error_count(log) > TFO_DATA_MAX_LOGGED);
  assert_logged(log, TFO_DATA_MAX_LOGGED - 1, TFO_DATA_LOSS, "element 999");
  assert_null(tfo_data_error_at(log, TFO_DATA_MAX_LOGGED));
}

static void a_position_is_restored_and_the_length_is_unknown(void **state) {
  TfoScope *s = *state;
  static const TfoCode codes[] = {TFO_OK, TFO_DATA_LOSS, TFO_DATA_LOSS, TFO_OK};
  TfoData *d = tfo_data_ignore_errors(s, failing(s, codes));
  assert_value(s, tfo_data_cardinality(s, tfo_data_ignore_errors(s, numbers(s, 3))), "int64[] -2");
  Reader r = reader_start(s, tfo_data_take(s, d, 5));
  assert_next(r, 1, "0");
  assert_ok(tfo_data_save(r.iterator, r.session, "position"));
  assert_next(r, 2, "3 4");
  assert_ok(tfo_data_restore(r.iterator, r.session, "position"));
  assert_next(r, EVERYTHING, "3 4 7 8");
  tfo_session_free(r.session);
}

static void read_sound_rows(TfoScope *s, TfoOutputs path, void *log) {
  TfoData *d = tfo_data_csv(s, path.data[0], TFO_DTYPES(TFO_INT32));
  tfo_data_return(s, tfo_data_ignore_errors(s, d, .log = log));
}

static void a_cache_and_a_snapshot_keep_the_sound_elements(void **state) {
  TfoScope *s = *state;
  text_file(s, "0.part", "1\nx\n2\n");
  text_file(s, "1.part", "y\n3\n");
  TfoDataErrorLog *log = tfo_data_error_log(s);
  TfoData *d = tfo_data_interleave(s, tfo_data_files(s, TFO_STRINGS("./*.part")), read_sound_rows,
                                   log, 2, .parallel = 2);
  assert_elements(s, tfo_data_repeat(s, tfo_data_cache(s, d), 2), "1 3 2 1 3 2");
  assert_int_equal(tfo_data_error_count(log), 2);
  d = tfo_data_snapshot(s, tfo_data_ignore_errors(s, d, .log = log), "snapshot");
  assert_elements(s, d, "1 3 2");
  assert_elements(s, d, "1 3 2");
  assert_int_equal(tfo_data_error_count(log), 4);
}

static void misuse_is_refused(void **state) {
  TfoScope *s = *state;
  assert_refused(s, tfo_data_ignore_errors(s, NULL), "ignore_errors: the dataset is NULL");
  assert_refused(s, tfo_data_ignore_errors(s, numbers(s, 1), .most_in_a_row = 0), "at least 1");
  assert_null(tfo_data_ignore_errors(NULL, NULL));
  assert_null(tfo_data_error_log(NULL));
  assert_int_equal(tfo_data_error_count(NULL), 0);
  assert_null(tfo_data_error_at(NULL, 0));
}

static int enter_folder(void **state) {
  (void)state;
  return chdir(scratch_path("."));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(bad_rows_and_files_are_counted_and_named),
      eager_test(the_sound_records_of_a_damaged_file_are_read),
      both_modes_test(a_bad_image_is_named_by_its_path),
      eager_test(only_bad_data_is_ignored_and_not_for_ever),
      eager_test(a_position_is_restored_and_the_length_is_unknown),
      graph_test(a_cache_and_a_snapshot_keep_the_sound_elements),
      graph_test(misuse_is_refused),
  };
  return cmocka_run_group_tests(tests, enter_folder, NULL);
}
