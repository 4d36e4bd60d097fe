/* A snapshot that a release named by the hash of its steps. Another hash would rebuild it. */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "data/reader.h"
#include "stored/subjects.h"

/* A pass may write beside the snapshot, so it gets a copy. */
static const char *copy_snapshot(const char *name) {
  const char *stored = SOURCE_DIR "/tests/stored/unnamed-snapshot-v1";
  const char *copy = scratch_path("%s", name);
  const char *args[] = {"cp", "-R", stored, copy, NULL};
  pid_t child;
  int status;
  assert_int_equal(posix_spawnp(&child, args[0], NULL, NULL, (char *const *)args, environ), 0);
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  return copy;
}

static void an_unnamed_snapshot_after_a_map_is_read_and_not_rebuilt(void **state) {
  TfoScope *s = *state;
  const char *folder = copy_snapshot(tfo_eager_is_on(s) ? "eager" : "graph");
  TfoData *data = tfo_data_snapshot(s, squares(s), folder);
  assert_elements(s, data, "0 1 4 9 16 25 36 49 64 81 100 121");
  assert_int_equal(tfo_data_snapshot_count(data, TFO_SNAPSHOT_READ), 1);
  assert_int_equal(tfo_data_snapshot_count(data, TFO_SNAPSHOT_WRITTEN), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(an_unnamed_snapshot_after_a_map_is_read_and_not_rebuilt)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
