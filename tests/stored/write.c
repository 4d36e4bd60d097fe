/* Writes a release's stored files into the current folder. README.md says when to run it. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/reader.h"
#include "stored/file_subjects.h"
#include "stored/subjects.h"
#include "stored/training_subjects.h"

static void write_text(const char *path, const char *text) { write_file(path, text, strlen(text)); }

static void write_records(const char *path, TfoStrings words) {
  TfoRecordWriter *writer;
  assert_ok(tfo_record_writer_new(path, NULL, &writer));
  for (size_t i = 0; i < words.count; i++)
    assert_ok(tfo_record_write(writer, (TfoBytes){words.data[i], strlen(words.data[i])}));
  assert_ok(tfo_record_writer_finish(writer));
  tfo_record_writer_free(writer);
}

/* The second text files have a byte order mark and CRLF, which shift a position's offset. */
static void write_sources(void) {
  write_text("first.txt", "one\ntwo\n");
  write_text("second.txt", "\xEF\xBB\xBFthree\r\nfour\r\nfive\r\n");
  write_text("first.csv", "number,word\n1,one\n2,two\n");
  write_text("second.csv", "\xEF\xBB\xBFnumber,word\r\n3,\"three\"\r\n4,four\r\n5,five\r\n");
  write_records("first.tfrecord", TFO_STRINGS("one", "two"));
  write_records("second.tfrecord", TFO_STRINGS("three", "four", "five"));
}

static Reader read_elements(TfoScope *s, const TfoData *data, int count) {
  Reader reader = reader_start(s, data);
  char *text;
  assert_ok(reader_text(reader, count, &text));
  free(text);
  return reader;
}

static void write_position(TfoScope *s, const TfoData *data, const char *subject) {
  Reader reader = read_elements(s, data, ELEMENTS_BEFORE);
  assert_ok(tfo_data_save(reader.iterator, reader.session, position_file(s, subject)));
  tfo_session_free(reader.session);
}

static void write_positions(void **state) {
  TfoScope *s = *state;
  mkdir("position", 0777);
  assert_int_equal(chdir("position"), 0);
  write_sources();
  write_position(s, shuffled_squares(s), "shuffle");
  write_position(s, words_in_lines(s), "lines");
  write_position(s, words_in_csv(s), "csv");
  write_position(s, words_in_records(s), "records");
  assert_int_equal(chdir(".."), 0);
}

static void write_stops(TfoScope *s, const FileSubject *subject) {
  const TfoData *data = subject->build(s);
  for (int stop = 0; stop < STOP_COUNT; stop++) {
    Reader reader = read_elements(s, data, elements_before(subject, stop, STOP_COUNT));
    char path[128];
    snprintf(path, sizeof path, "file-sources/%s", stop_file(subject, stop));
    assert_ok(tfo_data_save(reader.iterator, reader.session, path));
    tfo_session_free(reader.session);
  }
}

static void write_file_sources(void **state) {
  mkdir("file-sources", 0777);
  write_number_files();
  TfoScope *graph = tfo_scope_new();
  for (int i = 0; i < FILE_SUBJECT_COUNT; i++) {
    const FileSubject *subject = &file_subjects[i];
    write_stops(*state, subject);
    const TfoData *d = subject->build(graph);
    d = tfo_data_batch(graph, subject->batch > 1 ? tfo_data_unbatch(graph, d) : d, 1 << 16);
    tfo_dataset_to_single_element(graph, tfo_data_handle(d), tfo_data_dtypes(d), tfo_data_shapes(d),
                                  .name = subject->name);
  }
  assert_ok(tfo_graph_save(graph, "file-sources/graph.pb"));
  tfo_scope_free(graph);
}

static void write_snapshot(void **state) {
  TfoScope *s = *state;
  TfoData *data = tfo_data_snapshot(s, squares(s), "unnamed-snapshot");
  tfo_session_free(read_elements(s, data, EVERYTHING).session);
}

static void write_tables(void **state) {
  Tables tables = tables_new(*state);
  tables_step(tables);
  assert_ok(tfo_checkpoint_save(*state, tables.session, "embedding-checkpoint/tables", NULL));
  tfo_session_free(tables.session);
}

static void write_trainer(void **state) {
  assert_int_equal(chdir("position"), 0);
  TfoTrainer *trainer = words_trainer(*state);
  bool more;
  for (int i = 0; i < ELEMENTS_BEFORE; i++) assert_ok(tfo_trainer_step(trainer, &more));
  assert_ok(tfo_trainer_save(trainer, "../training/trainer", 1));
  tfo_trainer_free(trainer);
  assert_int_equal(chdir(".."), 0);
}

static void write_optimizers(void **state) {
  Optimizers optimizers = optimizers_new(*state);
  for (int i = 0; i < STEPS_BEFORE; i++) optimizers_step(*state, &optimizers);
  assert_ok(tfo_checkpoint_save(*state, NULL, "training/optimizers", NULL));
}

static void write_features(void **state) {
  TfoScope *s = *state;
  TfoData *tokens = tfo_data_slices(s, TFO_OUTPUTS(tfo_strs(s, TFO_STRINGS("b", "a", "b"))));
  TfoData *sizes = tfo_data_slices(s, TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(1, 5))));
  tfo_vocabulary_fit(s, "tokens", tokens, NULL, .mask_token = "");
  tfo_normalizer_fit(s, "sizes", sizes, NULL);
  assert_ok(tfo_checkpoint_save(s, NULL, "training/features", NULL));
}

int main(void) {
  const struct CMUnitTest steps[] = {
      both_modes_test(write_positions), graph_test(write_file_sources),
      both_modes_test(write_snapshot),  graph_test(write_tables),
      graph_test(write_trainer),        eager_test(write_optimizers),
      eager_test(write_features),
  };
  return cmocka_run_group_tests(steps, NULL, NULL);
}
