#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "support/support.h"

static const char *const compressions[] = {"", "GZIP", "ZLIB"};

/* Record i has sizes[i] bytes, each i + its place. 0x8b1f makes a plain file start as gzip does. */
static const size_t sizes[] = {0x8b1f, 0, 1, 200000, 5};
enum { COUNT = sizeof sizes / sizeof sizes[0] };

static TfoBytes nth_record(size_t i) {
  static uint8_t bytes[200000];
  for (size_t k = 0; k < sizes[i]; k++) bytes[k] = (uint8_t)(i + k * k / 7);
  return (TfoBytes){bytes, sizes[i]};
}

static void write_texts(const char *path, const char *compression, TfoStrings texts) {
  TfoRecordWriter *writer;
  assert_ok(tfo_record_writer_new(path, compression, &writer));
  for (size_t i = 0; i < texts.count; i++)
    assert_ok(tfo_record_write(writer, (TfoBytes){texts.data[i], strlen(texts.data[i])}));
  assert_ok(tfo_record_writer_finish(writer));
  tfo_record_writer_free(writer);
}

/* The records, each followed by a comma. */
static TfoError *read_texts(const char *path, char text[256]) {
  TfoRecordReader *reader;
  TfoError *error = tfo_record_reader_new(path, &reader);
  TfoBytes record;
  *text = '\0';
  for (bool more = !error; more;) {
    error = tfo_record_read(reader, &record, &more);
    size_t used = strlen(text);
    if (more) snprintf(text + used, 256 - used, "%.*s,", (int)record.size, (char *)record.data);
  }
  tfo_record_reader_free(reader);
  return error;
}

static size_t read_file(const char *path, char bytes[256]) {
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  size_t size = fread(bytes, 1, 256, file);
  fclose(file);
  return size;
}

static void records_come_back_in_each_compression(void **state) {
  (void)state;
  for (int c = 0; c < 3; c++) {
    const char *path = scratch_path("sizes");
    TfoRecordWriter *writer;
    assert_ok(tfo_record_writer_new(path, compressions[c], &writer));
    for (size_t i = 0; i < COUNT; i++) assert_ok(tfo_record_write(writer, nth_record(i)));
    assert_ok(tfo_record_writer_finish(writer));
    assert_fails(tfo_record_write(writer, nth_record(0)), TFO_FAILED_PRECONDITION, "is finished");
    tfo_record_writer_free(writer);
    TfoRecordReader *reader;
    assert_ok(tfo_record_reader_new(path, &reader));
    for (size_t i = 0; i < COUNT + 2; i++) {
      TfoBytes record;
      bool more;
      assert_ok(tfo_record_read(reader, &record, &more));
      assert_int_equal(more, i < COUNT);
      assert_int_equal(record.size, more ? sizes[i] : 0);
      if (more) assert_memory_equal(record.data, nth_record(i).data, sizes[i]);
    }
    tfo_record_reader_free(reader);
  }
}

static void every_cut_and_flipped_byte_is_found(void **state) {
  (void)state;
  const char *path = scratch_path("damaged");
  for (int c = 0; c < 3; c++) {
    char bytes[256], text[256];
    write_texts(path, compressions[c], TFO_STRINGS("one", "three"));
    size_t size = read_file(path, bytes);
    for (size_t i = 0; i < size; i++) {
      /* The format cannot show a cut between the records of a plain file. */
      write_file(path, bytes, i);
      TfoError *error = read_texts(path, text);
      if (i && (c || i != 16 + 3)) assert_int_equal(tfo_error_code(error), TFO_DATA_LOSS);
      tfo_error_free(error);
      bytes[i] ^= 0x10;
      write_file(path, bytes, size);
      bytes[i] ^= 0x10;
      error = read_texts(path, text);
      if (error) assert_fails(error, TFO_DATA_LOSS, "damaged: ");
      assert_true(error || (c && strcmp(text, "one,three,") == 0));
    }
  }
}

static void a_file_changes_only_when_its_writer_finishes(void **state) {
  (void)state;
  const char *path = scratch_path("kept");
  char text[256];
  write_texts(path, NULL, TFO_STRINGS("old"));
  TfoRecordWriter *writer;
  assert_ok(tfo_record_writer_new(path, "", &writer));
  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, usual.rlim_max});
  TfoError *error = tfo_record_write(writer, nth_record(3));
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_fails(error, TFO_RESOURCE_EXHAUSTED, "kept: cannot write");
  assert_fails(tfo_record_writer_finish(writer), TFO_RESOURCE_EXHAUSTED, "kept: cannot write");
  tfo_record_writer_free(writer);
  assert_ok(read_texts(path, text));
  assert_string_equal(text, "old,");
  glob_t found;
  assert_int_equal(glob(scratch_path("kept?*"), 0, NULL, &found), GLOB_NOMATCH);
  globfree(&found);
}

static TfoOutput all_records(TfoScope *s, TfoStrings paths) {
  TfoData *data = tfo_data_batch(s, tfo_data_records(s, tfo_strs(s, paths)), 100);
  return tfo_at(tfo_dataset_to_single_element(s, tfo_data_handle(data), tfo_data_dtypes(data),
                                              tfo_data_shapes(data)),
                0);
}

static void a_dataset_reads_files_of_mixed_compressions(void **state) {
  TfoScope *s = *state;
  const char *paths[6];
  for (int c = 0; c < 3; c++) {
    write_texts(paths[c] = scratch_path("full%d", c), compressions[c],
                TFO_STRINGS(compressions[c], "x"));
    write_texts(paths[c + 3] = scratch_path("empty%d", c), compressions[c], TFO_NO_STRINGS);
  }
  assert_value(s, all_records(s, (TfoStrings){paths, 6}),
               "string[6] [\"\", \"x\", \"GZIP\", \"x\", \"ZLIB\", \"x\"]");
}

static void gzip_files_may_be_joined(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("joined");
  char bytes[512], text[256];
  write_texts(path, "GZIP", TFO_STRINGS("a"));
  size_t size = read_file(path, bytes);
  write_texts(path, "GZIP", TFO_NO_STRINGS);
  size += read_file(path, bytes + size);
  write_texts(path, "GZIP", TFO_STRINGS("b"));
  size += read_file(path, bytes + size);
  write_file(path, bytes, size);
  assert_ok(read_texts(path, text));
  assert_string_equal(text, "a,b,");
  assert_value(s, all_records(s, TFO_STRINGS(path)), "string[2] [\"a\", \"b\"]");
}

static void a_dataset_names_the_file_and_the_record(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("cut");
  char bytes[256];
  TfoTensor *value;
  for (int c = 0; c < 3; c++) {
    write_texts(path, compressions[c], TFO_STRINGS("one", "two"));
    write_file(path, bytes, read_file(path, bytes) - 1);
    assert_fails(try_evaluate(s, all_records(s, TFO_STRINGS(path)), &value), TFO_DATA_LOSS,
                 c ? "cut: record 2: the compressed data is cut short" : "cut: record 1");
  }
  write_file(path, "a,b\n1,2\n3,4\n5,6\n", 16);
  assert_fails(try_evaluate(s, all_records(s, TFO_STRINGS(path)), &value), TFO_DATA_LOSS,
               "cut: this is no TFRecord file");
  assert_fails(try_evaluate(s, all_records(s, TFO_STRINGS(scratch_path("absent"))), &value),
               TFO_NOT_FOUND, "absent");
}

static TfoError *append_text(const char *path, const char *compression, const char *text) {
  TfoRecordWriter *writer;
  TfoError *error = tfo_record_writer_append(path, compression, &writer);
  if (!error) error = tfo_record_write(writer, (TfoBytes){text, strlen(text)});
  if (!error) error = tfo_record_writer_finish(writer);
  tfo_record_writer_free(writer);
  return error;
}

static void appending_gives_the_file_that_one_writer_would(void **state) {
  (void)state;
  for (int c = 0; c < 3; c++) {
    const char *path = scratch_path("appended%d", c), *whole = scratch_path("whole");
    assert_ok(append_text(path, compressions[c], "one"));
    assert_ok(append_text(path, NULL, "two"));
    assert_ok(append_text(path, "GZIP", ""));
    write_texts(whole, compressions[c], TFO_STRINGS("one", "two", ""));
    char bytes[256], expected[256];
    size_t size = read_file(whole, expected);
    assert_int_equal(read_file(path, bytes), size);
    assert_memory_equal(bytes, expected, size);
  }
}

static void appending_loses_nothing_that_is_there(void **state) {
  (void)state;
  const char *path = scratch_path("shared");
  char bytes[256], text[256];
  write_texts(path, NULL, TFO_STRINGS("old"));
  TfoRecordWriter *slow;
  assert_ok(tfo_record_writer_append(path, NULL, &slow));
  assert_ok(tfo_record_write(slow, (TfoBytes){"slow", 4}));
  assert_ok(append_text(path, NULL, "quick"));
  assert_fails(tfo_record_writer_finish(slow), TFO_ABORTED, "shared has changed");
  tfo_record_writer_free(slow);
  assert_ok(read_texts(path, text));
  assert_string_equal(text, "old,quick,");

  assert_fails(append_text(path, "ZIP", "x"), TFO_INVALID_ARGUMENT, "must be \"\", GZIP or ZLIB");
  assert_fails(append_text(NULL, NULL, "x"), TFO_INVALID_ARGUMENT, "an argument is NULL");
  assert_fails(append_text(scratch_path("."), NULL, "x"), TFO_FAILED_PRECONDITION, "not a regular");
  size_t size = read_file(path, bytes) - 1;
  write_file(path, bytes, size);
  assert_fails(append_text(path, NULL, "x"), TFO_DATA_LOSS, "shared: record 1: the file is cut");
  assert_int_equal(read_file(path, bytes), size);
}

/* A reader that kept each buffer that it outgrew would hold 4 MB. */
static void ever_longer_records_share_one_buffer(void **state) {
  (void)state;
  enum { RECORDS = 40, LEAST = 100000, SLACK = 1 << 20 };
  static const char zeros[LEAST + RECORDS];
  const char *path = scratch_path("growing");
  TfoRecordWriter *writer;
  assert_ok(tfo_record_writer_new(path, "", &writer));
  for (size_t i = 0; i < RECORDS; i++)
    assert_ok(tfo_record_write(writer, (TfoBytes){zeros, LEAST + i}));
  assert_ok(tfo_record_writer_finish(writer));
  tfo_record_writer_free(writer);

  size_t before = heap_in_use();
  TfoRecordReader *reader;
  assert_ok(tfo_record_reader_new(path, &reader));
  for (size_t i = 0; i < RECORDS; i++) {
    TfoBytes record;
    bool more;
    assert_ok(tfo_record_read(reader, &record, &more));
    assert_int_equal(record.size, LEAST + i);
  }
  assert_true(heap_in_use() < before + SLACK);
  tfo_record_reader_free(reader);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(records_come_back_in_each_compression),
      cmocka_unit_test(every_cut_and_flipped_byte_is_found),
      cmocka_unit_test(a_file_changes_only_when_its_writer_finishes),
      both_modes_test(a_dataset_reads_files_of_mixed_compressions),
      graph_test(gzip_files_may_be_joined),
      graph_test(a_dataset_names_the_file_and_the_record),
      cmocka_unit_test(appending_gives_the_file_that_one_writer_would),
      cmocka_unit_test(appending_loses_nothing_that_is_there),
      cmocka_unit_test(ever_longer_records_share_one_buffer),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
