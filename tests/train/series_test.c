#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "runner.h"

/* Returns the number. */
static int64_t assert_latest(const char *folder, const char *expected) {
  char *prefix;
  int64_t number = -1;
  assert_ok(tfo_checkpoint_latest(folder, &prefix, &number));
  assert_string_equal(prefix ? prefix : "none", expected);
  free(prefix);
  return number;
}

static void write_list(const char *folder, const char *text) {
  mkdir(scratch_path("%s", folder), 0700);
  write_file(scratch_path("%s/checkpoint", folder), text, strlen(text));
}

static void the_last_few_are_kept(void **state) {
  TfoScope *s = *state;
  tfo_var_from(s, "w", tfo_f32(s, 1));
  const char *folder = scratch_path("kept");
  assert_int_equal(assert_latest(folder, "none"), 0);
  const int numbers[] = {1, 2, 10, 10, 100};
  for (int i = 0; i < 5; i++)
    assert_ok(tfo_checkpoint_save_numbered(s, session_of(s), folder, numbers[i], 2, NULL));
  assert_int_equal(assert_latest(folder, scratch_path("kept/ckpt-100")), 100);
  assert_string_equal(folder_listing(folder),
                      "checkpoint ckpt-10.data-00000-of-00001 ckpt-10.index "
                      "ckpt-100.data-00000-of-00001 ckpt-100.index");
  assert_ok(tfo_checkpoint_save_numbered(s, session_of(s), folder, 3, 0, NULL));
  assert_non_null(strstr(folder_listing(folder), "ckpt-10.index"));
  assert_ok(tfo_checkpoint_save_numbered(s, session_of(s), folder, 4, 1, NULL));
  assert_string_equal(folder_listing(folder), "checkpoint ckpt-4.data-00000-of-00001 ckpt-4.index");
}

static void only_the_series_is_ever_removed(void **state) {
  TfoScope *s = *state;
  tfo_var_from(s, "w", tfo_f32(s, 1));
  const char *others[] = {"only/best", "only/ckpt-7", "ckpt-1"};
  for (int i = 0; i < 3; i++)
    assert_ok(tfo_checkpoint_save(s, NULL, scratch_path("%s", others[i]), NULL));
  write_list("only",
             "model_checkpoint_path: \"best\"\nall_model_checkpoint_paths: \"../ckpt-1\"\n"
             "all_model_checkpoint_paths: \"best\"\n");
  assert_ok(tfo_checkpoint_save_numbered(s, NULL, scratch_path("only"), 2, 1, NULL));
  for (int i = 0; i < 3; i++)
    assert_ok(tfo_checkpoint_restore(s, NULL, scratch_path("%s", others[i]), NULL));
}

static void a_list_is_read_as_editors_save_it(void **state) {
  (void)state;
  write_list("edited",
             "\xEF\xBB\xBF# mine\r\n\r\n  model_checkpoint_path : 'm\\303\\266del \\\"1' \r\n"
             "last_preserved_timestamp: 1.5");
  assert_latest(scratch_path("edited/"), scratch_path("edited/mödel \"1"));
  write_list("edited", "model_checkpoint_path: \"/elsewhere/model\"\n");
  assert_latest(scratch_path("edited"), "/elsewhere/model");
}

static void a_damaged_list_is_an_error(void **state) {
  (void)state;
  const char *texts[] = {"", "model_checkpoint_path: \"ckp", "model_checkpoint_path: \"a\\", "{}"};
  for (int i = 0; i < 4; i++) {
    char *prefix;
    write_list("damaged", texts[i]);
    assert_fails(tfo_checkpoint_latest(scratch_path("damaged"), &prefix, NULL), TFO_DATA_LOSS,
                 "not a list of checkpoints");
    assert_null(prefix);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_case(the_last_few_are_kept),
      eager_test(only_the_series_is_ever_removed),
      cmocka_unit_test(a_list_is_read_as_editors_save_it),
      cmocka_unit_test(a_damaged_list_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
