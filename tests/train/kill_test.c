/* A save changes what its prefix means only by renaming. This program stands in for rename, and
 * has a child process killed before each one in turn. The parent starts no engine threads. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runner.h"

static int renames_left = -1;
static bool has_links = true;

__attribute__((visibility("default"))) int rename(const char *old, const char *new) {
  if (renames_left-- == 0) raise(SIGKILL);
  int (*real)(const char *, const char *);
  *(void **)&real = dlsym(RTLD_NEXT, "rename");
  return real(old, new);
}

__attribute__((visibility("default"))) int link(const char *from, const char *to) {
  errno = EPERM;
  return has_links ? linkat(AT_FDCWD, from, AT_FDCWD, to, 0) : -1;
}

/* Saves `value`, under a prefix or in a series. Tells whether the save got to its end. */
static bool save_in_child(const char *path, bool numbered, int value, int renames) {
  pid_t child = fork();
  if (child == 0) {
    TfoScope *s = tfo_eager_new(NULL);
    tfo_var_from(s, "a", tfo_i32(s, value));
    tfo_var_new(s, "b", TFO_INT32, TFO_SHAPE(value), TFO_ONES, .scale = value);
    renames_left = renames;
    TfoError *error = numbered ? tfo_checkpoint_save_numbered(s, NULL, path, value, 1, NULL)
                               : tfo_checkpoint_save(s, NULL, path, NULL);
    if (error) fprintf(stderr, "%s\n", tfo_error_message(error));
    _exit(error != NULL);
  }
  int status;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL));
  return status == 0;
}

/* The value that a checkpoint holds, which must be whole. */
static int saved_value(const char *path, bool numbered) {
  char *latest = NULL;
  if (numbered) assert_ok(tfo_checkpoint_latest(path, &latest, NULL));
  TfoCheckpoint *checkpoint;
  TfoTensor *a, *b;
  assert_ok(tfo_checkpoint_open(numbered ? latest : path, &checkpoint));
  assert_int_equal(tfo_checkpoint_keys(checkpoint).count, 2);
  assert_ok(tfo_checkpoint_read(checkpoint, "a", &a));
  assert_ok(tfo_checkpoint_read(checkpoint, "b", &b));
  int value = (int)element(a, 0);
  assert_int_equal(tfo_tensor_count(b), value);
  assert_int_equal(element(b, 0), value);
  tfo_tensor_free(a);
  tfo_tensor_free(b);
  tfo_checkpoint_free(checkpoint);
  free(latest);
  return value;
}

/* Each round starts from what the kill before it left, or with `mend`, from a clean save. */
static void kill_at_each_rename(const char *path, bool numbered, bool mend) {
  int value = 1, kills = 0;
  assert_true(save_in_child(path, numbered, value, -1));
  for (int held = value; !save_in_child(path, numbered, ++value, kills); kills++) {
    int found = saved_value(path, numbered);
    assert_true(found == held || found == value);
    held = found;
    if (mend) assert_true(save_in_child(path, numbered, held = ++value, -1));
  }
  assert_int_equal(saved_value(path, numbered), value);
  assert_true(kills >= 4);
}

static void a_kill_leaves_a_whole_checkpoint_under_the_prefix(void **state) {
  (void)state;
  kill_at_each_rename(scratch_path("same/model"), false, true);
  kill_at_each_rename(scratch_path("same/model"), false, false);
  assert_string_equal(folder_listing(scratch_path("same")),
                      "model.data-00000-of-00001 model.index");
}

static void so_it_does_without_hard_links(void **state) {
  (void)state;
  has_links = false;
  kill_at_each_rename(scratch_path("no links/model"), false, false);
  has_links = true;
}

static void a_kill_leaves_a_series_with_a_whole_latest(void **state) {
  (void)state;
  kill_at_each_rename(scratch_path("series"), true, false);
  assert_null(strstr(folder_listing(scratch_path("series")), "saving"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_kill_leaves_a_whole_checkpoint_under_the_prefix),
      cmocka_unit_test(so_it_does_without_hard_links),
      cmocka_unit_test(a_kill_leaves_a_series_with_a_whole_latest),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
