/* What releases stored of their sources of files. 1.0 read them by other steps and ops. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "data/reader.h"
#include "stored/file_subjects.h"

static int version;

static const char *stored(const char *name) {
  static char path[4096];
  snprintf(path, sizeof path, SOURCE_DIR "/tests/stored/file-sources-v%d/%s", version, name);
  return path;
}

/* Checks that the tensor's numbers, or texts of numbers, count up from `*next`, and frees it. */
static void assert_counts_on(TfoTensor *numbers, int *next) {
  for (size_t i = 0; i < tfo_tensor_count(numbers); i++) {
    TfoBytes text = tfo_tensor_string(numbers, i);
    char digits[16] = "";
    if (text.data && text.size < sizeof digits) memcpy(digits, text.data, text.size);
    assert_int_equal(text.data ? strtol(digits, NULL, 10) : (long)element(numbers, i), (*next)++);
  }
  tfo_tensor_free(numbers);
}

static void positions_go_on_with_the_next_number(void **state) {
  TfoScope *s = *state;
  for (const FileSubject *subject = file_subjects; subject < file_subjects + FILE_SUBJECT_COUNT;
       subject++) {
    Reader r = reader_start(s, subject->build(s));
    for (int stop = 0; stop < STOP_COUNT; stop++) {
      assert_ok(tfo_data_restore(r.iterator, r.session, stored(stop_file(subject, stop))));
      int next = elements_before(subject, stop, STOP_COUNT) * subject->batch;
      if (next > 2 * NUMBERS_PER_FILE) next = 2 * NUMBERS_PER_FILE;
      for (bool more = true; more;) {
        TfoTensor *numbers;
        assert_ok(tfo_data_next(r.iterator, r.session, &numbers, &more));
        assert_counts_on(numbers, &next);
      }
      assert_int_equal(next, 2 * NUMBERS_PER_FILE);
    }
    tfo_session_free(r.session);
  }
}

/* It has an op for each subject, under its name, which gives all the numbers at once. */
static void a_graph_still_reads_its_files(void **state) {
  TfoScope *s = *state;
  TfoSession *session;
  assert_ok(tfo_graph_load(s, stored("graph.pb")));
  assert_ok(tfo_session_new(s, NULL, &session));
  TfoOutput outputs[FILE_SUBJECT_COUNT];
  TfoTensor *numbers[FILE_SUBJECT_COUNT];
  for (int i = 0; i < FILE_SUBJECT_COUNT; i++)
    outputs[i] = tfo_scope_find(s, file_subjects[i].name);
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, ((TfoOutputs){outputs, FILE_SUBJECT_COUNT}),
                            TFO_NO_OPS, numbers));
  for (int i = 0; i < FILE_SUBJECT_COUNT; i++) {
    int next = 0;
    assert_counts_on(numbers[i], &next);
    assert_int_equal(next, 2 * NUMBERS_PER_FILE);
  }
  tfo_session_free(session);
}

static int write_files(void **state) {
  (void)state;
  if (chdir(scratch_path(".")) != 0) return -1;
  write_number_files();
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(positions_go_on_with_the_next_number),
      graph_test(a_graph_still_reads_its_files),
  };
  for (version = 1; version <= 2; version++)
    if (cmocka_run_group_tests(tests, write_files, NULL)) return 1;
  return 0;
}
