/* Snapshots that an earlier release wrote. These files are never made again. */
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "snapshot/job.h"

static void version_1_opens_whole_in_each_compression(void **state) {
  (void)state;
  const char *root = scratch_path("copy");
  const char *stored = SOURCE_DIR "/tests/stored/snapshot-v1";
  const char *args[] = {"cp", "-R", stored, root, NULL};
  pid_t child;
  int status;
  assert_int_equal(posix_spawnp(&child, args[0], NULL, NULL, (char *const *)args, environ), 0);
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  const char *const names[] = {"plain", "gzip", "snappy"};
  for (int i = 0; i < 3; i++) {
    Job job =
        job_new(root, 0, .snapshot_name = names[i], .compression = compressions[i], .mode = "read");
    assert_int_equal(job_edition(&job, 2, 40), 1);
    job_free(&job);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(version_1_opens_whole_in_each_compression)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
