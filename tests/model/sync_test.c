/* What a save asks the disk to keep, so that it outlasts a power cut. This program stands in for
 * fsync, and notes what each call was for. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/support.h"

typedef struct Sync {
  ino_t inode;
  bool target_existed;
} Sync;

static struct {
  const char *target;
  Sync calls[64];
  size_t count;
  bool fails;
} disk;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's name is reserved */
__attribute__((visibility("default"))) int fsync(int file) {
  struct stat info;
  if (disk.target && disk.count < sizeof disk.calls / sizeof *disk.calls && !fstat(file, &info))
    disk.calls[disk.count++] = (Sync){info.st_ino, access(disk.target, F_OK) == 0};
  if (disk.fails) errno = EIO;
  return disk.fails ? -1 : 0;
}

static void watch(const char *target, bool fails) {
  disk.target = target;
  disk.count = 0;
  disk.fails = fails;
}

enum Moment { BEFORE_IT_APPEARED, AFTER_IT_APPEARED };

static bool was_synced(const char *path, enum Moment moment) {
  struct stat info;
  assert_int_equal(stat(path, &info), 0);
  for (size_t i = 0; i < disk.count; i++)
    if (disk.calls[i].inode == info.st_ino &&
        disk.calls[i].target_existed == (moment == AFTER_IT_APPEARED))
      return true;
  return false;
}

static void a_file_is_synced_before_it_takes_its_name(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("graph.pb");
  tfo_f32(s, 1);
  watch(path, false);
  assert_ok(tfo_graph_save(s, path));
  assert_true(was_synced(path, BEFORE_IT_APPEARED));
}

static void a_file_that_cannot_be_synced_never_takes_its_name(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("lost.pb");
  tfo_f32(s, 1);
  watch(path, true);
  assert_fails(tfo_graph_save(s, path), TFO_UNKNOWN, "lost.pb");
  assert_int_equal(access(path, F_OK), -1);
}

static void a_model_is_synced_before_its_move_and_its_parent_after(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT);
  TfoOutput w = tfo_var_new(s, "w", TFO_FLOAT, TFO_SCALAR, TFO_ONES);
  TfoOutput y = tfo_mul(s, x, tfo_var_read(s, w));
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  const char *path = scratch_path("parent/model");
  watch(path, false);
  assert_ok(tfo_model_export(
      session, path, TFO_SIGNATURES({"serving_default", TFO_PORTS({"x", x}), TFO_PORTS({"y", y})}),
      NULL));
  tfo_session_free(session);

  static const char *const parts[] = {".", "saved_model.pb", "variables",
                                      "variables/variables.index",
                                      "variables/variables.data-00000-of-00001"};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
    assert_true(was_synced(scratch_path("parent/model/%s", parts[i]), BEFORE_IT_APPEARED));
  assert_true(was_synced(scratch_path("parent"), AFTER_IT_APPEARED));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_file_is_synced_before_it_takes_its_name),
      graph_test(a_file_that_cannot_be_synced_never_takes_its_name),
      graph_test(a_model_is_synced_before_its_move_and_its_parent_after),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
