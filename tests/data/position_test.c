#include <stdlib.h>
#include <string.h>

#include "data/reader.h"

/* Reads `before` elements and saves; a new iterator must then give what the old one goes on to. */
static void assert_resumes(TfoScope *s, const TfoData *d, int before) {
  const char *path = scratch_path("position");
  Reader old = reader_start(s, d);
  char *head, *tail;
  assert_ok(reader_text(old, before, &head));
  assert_ok(tfo_data_save(old.iterator, old.session, path));
  assert_ok(reader_text(old, EVERYTHING, &tail));
  assert_true(*head && *tail);
  Reader new = reader_start(s, d);
  assert_ok(tfo_data_restore(new.iterator, new.session, path));
  assert_next(new, EVERYTHING, tail);
  free(head);
  free(tail);
  tfo_session_free(old.session);
  tfo_session_free(new.session);
}

static void a_position_includes_the_buffers(void **state) {
  TfoScope *s = *state;
  TfoData *d = tfo_data_parallel_interleave(s, numbers(s, 7), copies, NULL, 3);
  d = tfo_data_map(s, tfo_data_shuffle(s, d, 5), square, NULL, .parallel = 2);
  assert_resumes(s, tfo_data_prefetch(s, tfo_data_batch(s, d, 2), 3), 3);
}

static void files_and_generators_resume(void **state) {
  TfoScope *s = *state;
  static int64_t count = 50;
  TfoOutput file = text_file(s, "marked.csv", "\xEF\xBB\xBFn,text\n1,\"a\nb\"\n2,c\n3,d\n");
  assert_resumes(s, tfo_data_lines(s, file), 2);
  assert_resumes(s, tfo_data_csv(s, file, TFO_DTYPES(TFO_INT32, TFO_STRING), .header = true), 1);
  assert_resumes(s, tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), tens, &count), 2);
}

static void the_end_is_a_position(void **state) {
  Reader r = reader_start(*state, numbers(*state, 2));
  assert_next(r, EVERYTHING, "0 1");
  assert_ok(tfo_data_save(r.iterator, r.session, scratch_path("end")));
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_ok(tfo_data_restore(r.iterator, r.session, scratch_path("end")));
  assert_next(r, EVERYTHING, "");
  tfo_session_free(r.session);
}

static void a_position_of_other_steps_is_refused(void **state) {
  TfoScope *s = *state;
  Reader large = reader_start(s, tfo_data_shuffle(s, numbers(s, 100), 50));
  assert_ok(tfo_data_save(large.iterator, large.session, scratch_path("large")));
  Reader small = reader_start(s, tfo_data_shuffle(s, numbers(s, 3), 1));
  assert_fails(tfo_data_restore(small.iterator, small.session, scratch_path("large")),
               TFO_INVALID_ARGUMENT, "large: saved from a dataset with other steps");
  assert_next(small, EVERYTHING, "0 1 2");
  tfo_session_free(large.session);
  tfo_session_free(small.session);
}

static void any_damage_is_refused_and_moves_nothing(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("damaged");
  Reader r = reader_start(s, numbers(s, 3));
  assert_fails(tfo_data_restore(r.iterator, r.session, scratch_path("absent")), TFO_NOT_FOUND,
               "absent");
  assert_ok(tfo_data_save(r.iterator, r.session, path));
  assert_next(r, 1, "0");
  static unsigned char bytes[1 << 16];
  FILE *file = fopen(path, "rb");
  size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  for (size_t i = 0; i < size; i += i < 40 ? 1 : 7)
    for (int cut = 0; cut < 2; cut++) {
      bytes[i] ^= 1 << i % 8;
      write_file(path, bytes, cut ? i : size);
      bytes[i] ^= 1 << i % 8;
      TfoError *error = tfo_data_restore(r.iterator, r.session, path);
      assert_non_null(strstr(tfo_error_message(error), path));
      tfo_error_free(error);
    }
  assert_next(r, EVERYTHING, "1 2");
  tfo_session_free(r.session);
}

static void a_position_in_text_is_kept_with_or_without_a_mark(void **state) {
  TfoScope *s = *state;
  TfoOutput files = tfo_pack(s, TFO_OUTPUTS(text_file(s, "marked", "\xEF\xBB\xBFx\ny\n"),
                                            text_file(s, "plain", "z\nw\n")));
  const char *rest[] = {"\"y\" \"z\" \"w\"", "\"z\" \"w\"", "\"w\""};
  const char *next[] = {"\"y\"", "\"z\"", "\"w\""};
  Reader r = reader_start(s, tfo_data_lines(s, files));
  assert_next(r, 1, "\"x\"");
  for (int i = 0; i < 3; i++) {
    assert_ok(tfo_data_save(r.iterator, r.session, scratch_path("text.position")));
    assert_next(r, EVERYTHING, rest[i]);
    assert_ok(tfo_data_restore(r.iterator, r.session, scratch_path("text.position")));
    assert_next(r, 1, next[i]);
  }
  tfo_session_free(r.session);
}

/* Two iterators of one eager dataset would share its shuffle, so each gets a dataset of its own. */
static Reader start_shuffled(TfoScope *s, bool is_cached) {
  TfoData *d = tfo_data_shuffle(s, numbers(s, 12), 12);
  return reader_start(s, tfo_data_batch(s, is_cached ? tfo_data_cache(s, d) : d, 5));
}

static void later_passes_resume_from_the_end_of_one_without_a_seed(void **state) {
  for (int is_cached = 0; is_cached < 2; is_cached++) {
    Reader old = start_shuffled(*state, is_cached), new = start_shuffled(*state, is_cached);
    char *text;
    TfoBytes position;
    assert_ok(reader_text(old, EVERYTHING, &text));
    free(text);
    assert_ok(tfo_data_save_bytes(old.iterator, old.session, &position));
    assert_ok(tfo_data_restore_bytes(new.iterator, new.session, position));
    tfo_bytes_free(&position);
    for (int pass = 0; pass < 2; pass++) {
      assert_ok(tfo_data_restart(old.iterator, old.session));
      assert_ok(tfo_data_restart(new.iterator, new.session));
      assert_ok(reader_text(old, EVERYTHING, &text));
      assert_next(new, EVERYTHING, text);
      free(text);
    }
  }
}

static void another_batch_size_is_refused_only_after_a_map(void **state) {
  TfoScope *s = *state;
  for (int is_mapped = 0; is_mapped < 2; is_mapped++) {
    TfoData *d = is_mapped ? tfo_data_map(s, numbers(s, 5), square, NULL) : numbers(s, 5);
    Reader two = reader_start(s, tfo_data_batch(s, d, 2)),
           four = reader_start(s, tfo_data_batch(s, d, 4));
    TfoBytes position;
    assert_ok(tfo_data_save_bytes(two.iterator, two.session, &position));
    assert_fails(tfo_data_restore_bytes(four.iterator, four.session, position),
                 is_mapped ? TFO_INVALID_ARGUMENT : TFO_OK,
                 is_mapped ? "batch_size is 2, not 4" : "");
    assert_next(four, 1, is_mapped ? "[0, 1, 4, 9]" : "[0, 1, 2, 3]");
    tfo_bytes_free(&position);
  }
}

static void bytes_that_are_no_position_are_refused(void **state) {
  Reader r = reader_start(*state, numbers(*state, 1));
  assert_fails(tfo_data_save_bytes(r.iterator, r.session, NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_data_restore_bytes(r.iterator, r.session, (TfoBytes){NULL, 9}), TFO_DATA_LOSS,
               "not an iterator's position");
  assert_fails(tfo_data_restore_bytes(NULL, NULL, (TfoBytes){"", 0}), TFO_INVALID_ARGUMENT, "NULL");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_position_in_text_is_kept_with_or_without_a_mark),
      both_modes_test(a_position_includes_the_buffers),
      both_modes_test(files_and_generators_resume),
      eager_test(later_passes_resume_from_the_end_of_one_without_a_seed),
      eager_test(another_batch_size_is_refused_only_after_a_map),
      eager_test(bytes_that_are_no_position_are_refused),
      both_modes_test(the_end_is_a_position),
      both_modes_test(a_position_of_other_steps_is_refused),
      both_modes_test(any_damage_is_refused_and_moves_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
