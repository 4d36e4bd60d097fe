/* What the sources of files share: pipes, positions, and the steps that their kernel does itself.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "data/reader.h"

#define ONE_INT TFO_DTYPES(TFO_INT64)

static void send_text(int file, const char *text) {
  assert_int_equal(write(file, text, strlen(text)), strlen(text));
}

/* Returns the path of the end to read. */
static TfoOutput open_pipe(TfoScope *s, int ends[2]) {
  char path[32];
  assert_int_equal(pipe(ends), 0);
  snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
  return tfo_str(s, path);
}

static void a_pipe_gives_each_line_as_it_comes_and_only_once(void **state) {
  TfoScope *s = *state;
  int ends[2];
  Reader r = reader_start(s, tfo_data_lines(s, open_pipe(s, ends)));
  send_text(ends[1], "a\nb");
  assert_next(r, 1, "\"a\"");
  send_text(ends[1], "c\nd");
  assert_next(r, 1, "\"bc\"");
  close(ends[1]);
  assert_next(r, EVERYTHING, "\"d\"");
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_next_fails(r, "", TFO_FAILED_PRECONDITION, "has been read before");
  tfo_session_free(r.session);
  close(ends[0]);
}

static void a_silent_pipe_keeps_its_rows_and_does_not_hold_up_the_end(void **state) {
  TfoScope *s = tfo_scope_sub(*state, "pass");
  const char *path = scratch_path("fifo");
  unlink(path);
  assert_int_equal(mkfifo(path, 0600), 0);
  int file = open(path, O_RDWR);
  TfoData *d = tfo_data_csv(s, tfo_str(s, path), ONE_INT, .names = TFO_STRINGS("n"));
  Reader r = reader_start(s, tfo_data_prefetch(s, tfo_data_batch(s, d, 2), 2));
  send_text(file, "n\n1\n2\n3\n");
  assert_next(r, 1, "[1, 2]");
  send_text(file, "4\n5\n");
  assert_next(r, 1, "[3, 4]");
  tfo_session_free(r.session);
  tfo_scope_free(s);
  close(file);
}

static void compressed_records_come_through_a_pipe(void **state) {
  TfoScope *s = *state;
  TfoRecordWriter *writer;
  assert_ok(tfo_record_writer_new(scratch_path("records"), "GZIP", &writer));
  assert_ok(tfo_record_write(writer, (TfoBytes){"one", 3}));
  assert_ok(tfo_record_writer_finish(writer));
  tfo_record_writer_free(writer);
  int ends[2], file = open(scratch_path("records"), O_RDONLY);
  TfoOutput path = open_pipe(s, ends);
  char bytes[256];
  assert_true(write(ends[1], bytes, read(file, bytes, sizeof bytes)) > 0);
  close(file);
  close(ends[1]);
  assert_elements(s, tfo_data_records(s, path), "\"one\"");
  close(ends[0]);
}

/* Three files of rows that count up, one in fifty of them bad, and between them an absent file. */
static TfoOutput write_shards(TfoScope *s, uint64_t *seed, int most_rows) {
  const char *paths[] = {scratch_path("0.csv"), scratch_path("1.csv"), scratch_path("absent"),
                         scratch_path("2.csv")};
  for (int i = 0, number = 0; i < 4; i++) {
    if (i == 2) continue;
    gzFile file = gzopen(paths[i], next_random(seed) % 2 ? "wb1" : "wbT");
    gzputs(file, "n;text\r\n");
    for (uint64_t rows = next_random(seed) % most_rows; rows > 0; rows--) {
      int width = (int)(next_random(seed) % 300);
      gzprintf(file, next_random(seed) % 50 ? "%*d;\"%d\n\"\r\n" : "%*d?;%d\r\n", width, number,
               number);
      number++;
    }
    gzclose(file);
  }
  return tfo_strs(s, (TfoStrings){paths, 4});
}

/* The elements and errors from here on, or the next `limit` of those. */
static void write_rest(Reader r, int limit, FILE *out) {
  for (bool more = true; more && limit; limit--) {
    char *text;
    TfoError *error = reader_text(r, 1, &text);
    more = error || *text;
    if (more) fprintf(out, "%s%s\n", text, tfo_error_message(error));
    tfo_error_free(error);
    free(text);
  }
}

/* With a seed, it goes on in a second iterator from a saved position every so often. */
static char *transcript(TfoScope *s, const TfoData *data, uint64_t *seed) {
  char *text;
  size_t size, before;
  FILE *out = open_memstream(&text, &size);
  Reader readers[] = {reader_start(s, data), reader_start(s, data)};
  int turn = 0;
  do {
    Reader r = readers[turn++ % 2], next = readers[turn % 2];
    before = ftell(out);
    write_rest(r, seed ? 1 + (int)(next_random(seed) % (4 << turn)) : EVERYTHING, out);
    TfoBytes position;
    assert_ok(tfo_data_save_bytes(r.iterator, r.session, &position));
    assert_ok(tfo_data_restore_bytes(next.iterator, next.session, position));
    tfo_bytes_free(&position);
  } while ((size_t)ftell(out) > before);
  fclose(out);
  return text;
}

/* The engine's own steps do the work once a repeat stands between them and the source. */
static void a_take_and_a_batch_give_what_the_engines_steps_give(void **state) {
  for (uint64_t round = 0; round < 12; round++) {
    TfoScope *s = tfo_scope_sub(*state, "round");
    uint64_t seed = round;
    TfoOutput files = write_shards(s, &seed, round % 4 ? 40 : 2500);
    TfoData *source = tfo_data_csv(s, files, TFO_DTYPES(TFO_INT64, TFO_STRING), .header = true);
    TfoData *forms[] = {source, tfo_data_repeat(s, source, 1)};
    int64_t limit = (int64_t)(next_random(&seed) % 60),
            size = 1 + (int64_t)(next_random(&seed) % 9);
    for (int i = 0; i < 2; i++) {
      if (round % 2) forms[i] = tfo_data_take(s, forms[i], limit);
      if (round != 2)
        forms[i] = tfo_data_batch(s, forms[i], size, .drop_remainder = round % 3 == 0);
    }
    char *folded = transcript(s, forms[0], &seed), *plain = transcript(s, forms[1], NULL);
    assert_true(round % 2 || strstr(plain, "absent: cannot open"));
    assert_string_equal(folded, plain);
    free(folded);
    free(plain);
    tfo_scope_free(s);
  }
}

static void a_position_in_a_file_that_has_changed_is_an_error(void **state) {
  TfoScope *s = *state;
  enum { LINES = 4, WIDTH = 300000 };
  static char text[LINES * WIDTH + 1];
  for (size_t i = 0; i < LINES; i++) sprintf(text + i * WIDTH, "%*zu\n", WIDTH - 1, i);
  Reader r = reader_start(s, tfo_data_csv(s, text_file(s, "edited", text), ONE_INT));
  TfoBytes position;
  assert_next(r, 1, "0");
  assert_ok(tfo_data_save_bytes(r.iterator, r.session, &position));
  for (size_t cut = 1; cut < sizeof text; cut += sizeof text - 3) {
    text_file(s, "edited", text + cut);
    assert_ok(tfo_data_restore_bytes(r.iterator, r.session, position));
    char *read;
    assert_fails(reader_text(r, EVERYTHING, &read), TFO_FAILED_PRECONDITION,
                 "edited: the file has changed since the position was saved");
    free(read);
  }
  tfo_bytes_free(&position);
}

typedef struct Batching {
  int format;
  int64_t limit, size;
} Batching;

static void batches_of_file(TfoScope *s, TfoOutputs path, void *user) {
  const Batching *b = user;
  TfoData *d = b->format == 0   ? tfo_data_lines(s, path.data[0])
               : b->format == 1 ? tfo_data_csv(s, path.data[0], ONE_INT)
                                : tfo_data_records(s, path.data[0]);
  tfo_data_return(s, tfo_data_batch(s, tfo_data_take(s, d, b->limit), b->size));
}

static Reader batch_reader(TfoScope *s, TfoOutput path, Batching batching) {
  TfoData *paths = tfo_data_tensors(s, TFO_OUTPUTS(path));
  return reader_start(s, tfo_data_flat_map(s, paths, batches_of_file, &batching));
}

static TfoData *behind_a_raw_op(TfoScope *s, const TfoData *d) {
  TfoOutput raw = tfo_repeat_dataset(s, tfo_data_handle(d), tfo_i64(s, 1), tfo_data_dtypes(d),
                                     tfo_data_shapes(d));
  return tfo_data_adopt(s, raw, TFO_NO_SPECS);
}

static void assert_position_is_refused(Reader saver, Reader other) {
  TfoBytes position;
  assert_ok(tfo_data_save_bytes(saver.iterator, saver.session, &position));
  assert_fails(tfo_data_restore_bytes(other.iterator, other.session, position),
               TFO_INVALID_ARGUMENT, "takes or batches a file's records otherwise");
  assert_ok(tfo_data_restore_bytes(saver.iterator, saver.session, position));
  tfo_bytes_free(&position);
}

static void a_position_from_another_batch_or_take_is_refused(void **state) {
  TfoScope *s = *state;
  TfoOutput path = text_file(s, "empty", "");
  for (int format = 0; format < 3; format++) {
    Reader saver = batch_reader(s, path, (Batching){format, 9, 2});
    assert_position_is_refused(saver, batch_reader(s, path, (Batching){format, 9, 3}));
    assert_position_is_refused(saver, batch_reader(s, path, (Batching){format, 4, 2}));
  }
  TfoData *rows = tfo_data_csv(s, text_file(s, "rows", "1\n2\n3\n4\n"), ONE_INT);
  Reader pairs = reader_start(s, behind_a_raw_op(s, tfo_data_batch(s, rows, 2)));
  Reader triples = reader_start(s, behind_a_raw_op(s, tfo_data_batch(s, rows, 3)));
  assert_next(pairs, 1, "[1, 2]");
  assert_position_is_refused(pairs, triples);
  assert_next(triples, EVERYTHING, "[1, 2, 3] [4]");
}

static void a_batch_may_outlive_the_eager_scope_of_its_source(void **state) {
  TfoScope *s = *state, *inner = tfo_scope_sub(s, "inner");
  TfoData *taken =
      tfo_data_take(s, tfo_data_csv(inner, text_file(inner, "n", "1\n2\n3\n"), ONE_INT), 2);
  tfo_scope_free(inner);
  assert_elements(s, tfo_data_batch(s, taken, 5), "[1, 2]");
}

static int lowest_free_descriptor(void) {
  int file = open("/dev/null", O_RDONLY);
  close(file);
  return file;
}

static void a_dropped_iterator_closes_its_file(void **state) {
  TfoScope *s = *state;
  static char text[2 * 50000 + 1];
  for (size_t i = 0; i + 1 < sizeof text; i++) text[i] = "1\n"[i % 2];
  TfoData *d = tfo_data_csv(s, text_file(s, "ones", text), ONE_INT);
  int before = lowest_free_descriptor();
  Reader r = reader_start(s, d);
  for (int pass = 0; pass < 3; pass++) {
    assert_ok(tfo_data_restart(r.iterator, r.session));
    assert_next(r, 2, "1 1");
  }
  assert_int_not_equal(lowest_free_descriptor(), before);
  tfo_session_free(r.session);
  assert_int_equal(lowest_free_descriptor(), before);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_pipe_gives_each_line_as_it_comes_and_only_once),
      both_modes_test(a_silent_pipe_keeps_its_rows_and_does_not_hold_up_the_end),
      eager_test(compressed_records_come_through_a_pipe),
      eager_test(a_take_and_a_batch_give_what_the_engines_steps_give),
      eager_test(a_position_in_a_file_that_has_changed_is_an_error),
      eager_test(a_position_from_another_batch_or_take_is_refused),
      eager_test(a_batch_may_outlive_the_eager_scope_of_its_source),
      graph_test(a_dropped_iterator_closes_its_file),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
