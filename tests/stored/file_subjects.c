#include "stored/file_subjects.h"

#include <string.h>
#include <zlib.h>

/* The first file of each kind is gzipped, and the second text file has a byte order mark. */
static void write_text(const char *path, int file, const char *head, const char *tail) {
  gzFile out = gzopen(path, file ? "wbT" : "wb");
  gzprintf(out, "%s%s", file ? "\xEF\xBB\xBF" : "", head);
  for (int i = 0; i < NUMBERS_PER_FILE; i++)
    gzprintf(out, "%d%s", file * NUMBERS_PER_FILE + i, tail);
  gzclose(out);
}

static void write_records(const char *path, int file) {
  TfoRecordWriter *writer;
  assert_ok(tfo_record_writer_new(path, file ? "" : "GZIP", &writer));
  for (int i = 0; i < NUMBERS_PER_FILE; i++) {
    char text[16];
    snprintf(text, sizeof text, "%d", file * NUMBERS_PER_FILE + i);
    assert_ok(tfo_record_write(writer, (TfoBytes){text, strlen(text)}));
  }
  assert_ok(tfo_record_writer_finish(writer));
  tfo_record_writer_free(writer);
}

void write_number_files(void) {
  for (int file = 0; file < 2; file++) {
    write_text(file ? "1.csv" : "0.csv", file, "n,text\r\n", ",\"a\r\nb\"\r\n");
    write_text(file ? "1.spaced" : "0.spaced", file, "", "\n \n");
    write_text(file ? "1.titled" : "0.titled", file, "title\n", "\n");
    write_records(file ? "1.tfrecord" : "0.tfrecord", file);
  }
}

static TfoData *csv(TfoScope *s) {
  return tfo_data_csv(s, tfo_strs(s, TFO_STRINGS("0.csv", "1.csv")), TFO_DTYPES(TFO_INT32),
                      .names = TFO_STRINGS("n"));
}

static TfoData *csv_batches(TfoScope *s) { return tfo_data_batch(s, csv(s), 7); }

static TfoData *titled_lines(TfoScope *s) {
  return tfo_data_lines(s, tfo_strs(s, TFO_STRINGS("0.titled", "1.titled")), .skip_lines = 1);
}

static void batches_of_file(TfoScope *s, TfoOutputs path, void *user) {
  (void)user;
  TfoData *lines = tfo_data_lines(s, tfo_at(path, 0), .skip_blank = true);
  tfo_data_return(s, tfo_data_batch(s, tfo_data_take(s, lines, NUMBERS_PER_FILE), 50));
}

static TfoData *interleaved(TfoScope *s) {
  TfoData *paths =
      tfo_data_slices(s, TFO_OUTPUTS(tfo_strs(s, TFO_STRINGS("0.spaced", "1.spaced"))));
  return tfo_data_interleave(s, paths, batches_of_file, NULL, 2, .block_length = 100);
}

static TfoData *record_batches(TfoScope *s) {
  TfoData *records = tfo_data_records(s, tfo_strs(s, TFO_STRINGS("0.tfrecord", "1.tfrecord")));
  return tfo_data_batch(s, records, 11);
}

const FileSubject file_subjects[FILE_SUBJECT_COUNT] = {
    {"csv", csv, 1},
    {"csv-batches", csv_batches, 7},
    {"titled-lines", titled_lines, 1},
    {"interleaved", interleaved, 50},
    {"record-batches", record_batches, 11},
};

int elements_before(const FileSubject *subject, int stop, int stop_count) {
  return stop * (2 * NUMBERS_PER_FILE / subject->batch + 2) / (stop_count - 1);
}

const char *stop_file(const FileSubject *subject, int stop) {
  static char name[64];
  snprintf(name, sizeof name, "%s-%d.position", subject->name, stop);
  return name;
}
