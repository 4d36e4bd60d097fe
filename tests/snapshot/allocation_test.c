#include "snapshot/job.h"
#include "support/starve.h"

static Job writer, reader;

static TfoError *build(void) {
  TfoScope *s = tfo_scope_new();
  TfoData *lines = tfo_data_lines(s, tfo_str(s, "absent.txt"));
  TfoData *kept = tfo_data_snapshot(s, lines, "unused", .compression = "SNAPPY");
  TfoError *error = tfo_scope_take_error(s);
  if (!error) assert_int_equal(tfo_data_snapshot_count(kept, TFO_SNAPSHOT_READ), 0);
  tfo_scope_free(s);
  return error;
}

static TfoError *make_pass(Job *job) {
  job->seen = 0;
  job->more = true;
  TfoError *error = tfo_data_restart(job->iterator, job->session);
  if (!error) error = job_read(job, INT64_MAX);
  if (!error) assert_true(job->seen == 1 && job->found_edition == 1);
  return error;
}

static TfoError *write_pass(void) { return make_pass(&writer); }
static TfoError *read_pass(void) { return make_pass(&reader); }

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  starve(build);
  const char *path = scratch_path("starved");
  writer = job_new(path, 1, .mode = "write", .sources = TFO_STRINGS("/bin/sh"));
  reader = job_new(path, 1, .mode = "read", .sources = TFO_STRINGS("/bin/sh"));
  job_edition(&writer, 1, 1);
  job_edition(&reader, 2, 1);
  starve(write_pass);
  starve(read_pass);
  job_free(&writer);
  job_free(&reader);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failed_allocation_is_an_error)};
  jobs_start_quickly = true;
  return cmocka_run_group_tests(tests, NULL, NULL);
}
