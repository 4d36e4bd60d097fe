#include "snapshot/job.h"

#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

const char *const compressions[3] = {"", "GZIP", "SNAPPY"};
bool jobs_start_quickly;

/* These tests kill processes, but cut no power, so they need not wait for the disk. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's name is reserved */
__attribute__((visibility("default"))) int fsync(int file) {
  (void)file;
  return 0;
}

static void make_element(TfoScope *s, TfoOutputs element, void *user) {
  TfoOutput i = element.data[0];
  TfoOutput edition = tfo_as_string(s, *(const TfoOutput *)user);
  TfoOutput text = tfo_string_join(s, TFO_OUTPUTS(edition, tfo_as_string(s, i)), .separator = ":");
  TfoOutput length = tfo_add_v2(s, tfo_floor_mod(s, i, tfo_i64(s, 3)), tfo_i64s(s, TFO_INTS(1)));
  TfoOutput half = tfo_mul(s, tfo_cast(s, i, TFO_FLOAT), tfo_f32(s, 0.5f));
  tfo_function_return(s, TFO_OUTPUTS(i, text, tfo_fill(s, length, half)));
}

TfoData *make_elements(TfoScope *s, int64_t count, TfoOutput edition) {
  return tfo_data_map(s, tfo_data_range(s, 0, count, 1), make_element, &edition);
}

static Job begin_job(void) {
  tfo_log_quiet();
  TfoScope *s = tfo_scope_new();
  return (Job){.scope = s, .edition = tfo_placeholder(s, TFO_INT64, .shape = TFO_SCALAR)};
}

TfoSession *job_session(TfoScope *s) {
  /* graph_options { rewrite_options { disable_meta_optimizer: true } } */
  static const uint8_t unoptimized[] = {0x52, 0x05, 0x52, 0x03, 0x98, 0x01, 0x01};
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  if (jobs_start_quickly) options.config = (TfoBytes){unoptimized, sizeof unoptimized};
  TfoSession *session;
  assert_ok(tfo_session_new(s, &options, &session));
  return session;
}

static Job finish_job(Job job) {
  job.iterator = tfo_data_iterator(job.scope, job.snapshot);
  job.session = job_session(job.scope);
  return job;
}

Job job_new_with(const char *path, int64_t count, const TfoDataSnapshotOptions *options) {
  Job job = begin_job();
  TfoData *input = make_elements(job.scope, count, job.edition);
  job.snapshot = tfo_data_snapshot_with(job.scope, input, path, options);
  return finish_job(job);
}

Job bare_job_new(const char *path, int64_t count, const char *compression) {
  Job job = begin_job();
  TfoScope *s = job.scope;
  TfoData *input = make_elements(s, count, job.edition);
  TfoOutput handle = tfo_snapshot_dataset(
      s, tfo_data_handle(input), tfo_str(s, path), tfo_data_dtypes(input), tfo_data_shapes(input),
      .compression = compression, .shard_size_bytes = 600, .snapshot_name = "n");
  job.snapshot = tfo_data_adopt(s, handle, TFO_NO_SPECS);
  return finish_job(job);
}

void job_free(Job *job) {
  tfo_session_free(job->session);
  tfo_scope_free(job->scope);
}

void job_start(Job *job, int64_t edition) {
  TfoTensor *value;
  assert_ok(tfo_tensor_new(TFO_INT64, TFO_SCALAR, &edition, &value));
  assert_ok(tfo_data_start(job->iterator, job->session, TFO_FEEDS({job->edition, value})));
  tfo_tensor_free(value);
  job->seen = 0;
  job->found_edition = -1;
  job->is_in_order = job->more = true;
}

static void check_element(Job *job, TfoTensor *const values[3]) {
  int64_t i = (int64_t)element(values[0], 0);
  TfoBytes bytes = tfo_tensor_string(values[1], 0);
  char text[64], expected[64];
  snprintf(text, sizeof text, "%.*s", (int)bytes.size, (const char *)bytes.data);
  if (job->found_edition < 0) job->found_edition = strtoll(text, NULL, 10);
  snprintf(expected, sizeof expected, "%" PRId64 ":%" PRId64, job->found_edition, i);
  assert_string_equal(text, expected);
  assert_int_equal(tfo_tensor_count(values[2]), i % 3 + 1);
  for (int k = 0; k <= i % 3; k++) assert_true(element(values[2], k) == i / 2.0);
  job->is_in_order &= i == job->seen++;
}

TfoError *job_read(Job *job, int64_t count) {
  for (int64_t i = 0; i < count && job->more; i++) {
    TfoTensor *values[3];
    TfoError *error = tfo_data_next(job->iterator, job->session, values, &job->more);
    if (error) return error;
    if (job->more) check_element(job, values);
    for (int k = 0; k < 3; k++) tfo_tensor_free(values[k]);
  }
  return NULL;
}

TfoError *job_run(Job *job, int64_t edition) {
  job_start(job, edition);
  return job_read(job, INT64_MAX);
}

TfoError *job_run_limited(Job *job, int64_t edition, int64_t most_bytes) {
  struct rlimit usual;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
  signal(SIGXFSZ, SIG_IGN);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){most_bytes, usual.rlim_max}), 0);
  TfoError *error = job_run(job, edition);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &usual), 0);
  return error;
}

int64_t job_edition(Job *job, int64_t edition, int64_t count) {
  assert_ok(job_run(job, edition));
  assert_int_equal(job->seen, count);
  assert_true(job->is_in_order);
  return job->found_edition;
}

int64_t file_size(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 ? info.st_size : -1;
}

void flip_bit(const char *path, int64_t offset, int bit) {
  int file = open(path, O_RDWR);
  uint8_t byte = 0;
  assert_int_equal(pread(file, &byte, 1, offset), 1);
  byte ^= 1 << bit;
  assert_int_equal(pwrite(file, &byte, 1, offset), 1);
  close(file);
}

size_t count_matches(const char *pattern) {
  glob_t found = {0};
  glob(pattern, 0, NULL, &found);
  size_t count = found.gl_pathc;
  globfree(&found);
  return count;
}
