/* Iterator positions that releases saved, after three elements. */
#include <stdbool.h>
#include <unistd.h>

#include "data/reader.h"
#include "stored/subjects.h"

static Reader resume(TfoScope *s, const TfoData *data, const char *subject) {
  Reader reader = reader_start(s, data);
  assert_ok(tfo_data_restore(reader.iterator, reader.session, position_file(s, subject)));
  return reader;
}

static void assert_rest(Reader reader, const char *rest) {
  assert_next(reader, EVERYTHING, rest);
  tfo_session_free(reader.session);
}

static int64_t next_number(Reader reader) {
  TfoTensor *value;
  bool more;
  assert_ok(tfo_data_next(reader.iterator, reader.session, &value, &more));
  assert_true(more);
  int64_t number = (int64_t)element(value, 0);
  tfo_tensor_free(value);
  return number;
}

static void a_shuffle_goes_on_in_its_order_and_gives_each_element_once(void **state) {
  TfoScope *s = *state;
  Reader unbroken = reader_start(s, shuffled_squares(s));
  Reader resumed = resume(s, shuffled_squares(s), "shuffle");
  int seen[SQUARE_COUNT] = {0};
  for (int i = 0; i < SQUARE_COUNT; i++) {
    int64_t number = next_number(unbroken);
    if (i >= ELEMENTS_BEFORE) assert_int_equal(next_number(resumed), number);
    for (int64_t root = 0; root < SQUARE_COUNT; root++) seen[root] += root * root == number;
  }
  for (int root = 0; root < SQUARE_COUNT; root++) assert_int_equal(seen[root], 1);
  assert_rest(unbroken, "");
  assert_rest(resumed, "");
}

static void lines_go_on_inside_a_file(void **state) {
  assert_rest(resume(*state, words_in_lines(*state), "lines"), "\"four\" \"five\"");
}

static void csv_goes_on_inside_a_file(void **state) {
  assert_rest(resume(*state, words_in_csv(*state), "csv"), "4:\"four\" 5:\"five\"");
}

static void records_go_on_inside_a_file(void **state) {
  assert_rest(resume(*state, words_in_records(*state), "records"), "\"four\" \"five\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_shuffle_goes_on_in_its_order_and_gives_each_element_once),
      both_modes_test(lines_go_on_inside_a_file),
      both_modes_test(csv_goes_on_inside_a_file),
      both_modes_test(records_go_on_inside_a_file),
  };
  const char *const folders[] = {SOURCE_DIR "/tests/stored/position-v1",
                                 SOURCE_DIR "/tests/stored/position-v2"};
  for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
    if (chdir(folders[i]) || cmocka_run_group_tests_name(folders[i], tests, NULL, NULL)) return 1;
  return 0;
}
