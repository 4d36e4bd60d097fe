/* Snapshots without a manifest, as the engine's bare op writes them for Python. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "snapshot/job.h"

enum { COUNT = 60 };

static void write_bare(const char *root, const char *compression) {
  Job bare = bare_job_new(root, COUNT, compression);
  job_edition(&bare, 1, COUNT);
  job_free(&bare);
}

static void one_is_read_and_gets_a_manifest(void **state) {
  (void)state;
  for (int i = 0; i < 3; i++) {
    const char *root = scratch_path("adopted%d", i);
    write_bare(root, compressions[i]);
    Job job = job_new(root, COUNT, .compression = compressions[i], .mode = "read");
    assert_int_equal(job_edition(&job, 2, COUNT), 1);
    const char *shard = scratch_path("adopted%d/custom-n/custom/00000000.snapshot", i);
    flip_bit(shard, file_size(shard) - 1, 0);
    assert_fails(job_run(&job, 2), TFO_DATA_LOSS, "00000000.snapshot has changed");
    job_free(&job);
  }
}

static void the_bare_op_reads_ours(void **state) {
  (void)state;
  for (int i = 0; i < 3; i++) {
    const char *root = scratch_path("ours%d", i);
    Job job = job_new(root, COUNT, .compression = compressions[i]);
    Job bare = bare_job_new(root, COUNT, compressions[i]);
    job_edition(&job, 1, COUNT);
    assert_int_equal(job_edition(&bare, 2, COUNT), 1);
    job_free(&job);
    job_free(&bare);
  }
}

static void another_compression_a_cut_or_text_is_refused(void **state) {
  (void)state;
  for (int i = 0; i < 3; i++) {
    const char *root = scratch_path("wrong%d", i);
    const char *shard = scratch_path("wrong%d/custom-n/custom/00000000.snapshot", i);
    write_bare(root, compressions[i]);
    for (int k = 1; k < 3; k++) {
      Job other = job_new(root, COUNT, .compression = compressions[(i + k) % 3], .mode = "read");
      assert_fails(job_run(&other, 2), TFO_DATA_LOSS, "with compression");
      job_free(&other);
    }
    Job job = job_new(root, COUNT, .compression = compressions[i], .mode = "read");
    assert_int_equal(truncate(shard, file_size(shard) - 1), 0);
    assert_fails(job_run(&job, 2), TFO_DATA_LOSS, "00000000.snapshot is damaged");
    write_file(shard, "not a shard at all\n", 19);
    assert_fails(job_run(&job, 2), TFO_DATA_LOSS, "00000000.snapshot is damaged at element 0");
    assert_int_equal(unlink(shard), 0);
    assert_fails(job_run(&job, 2), TFO_DATA_LOSS, "00000000.snapshot is missing");
    job_free(&job);
  }
}

static int set_back(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)kind, (void)walk;
  struct timespec earlier = {.tv_sec = info->st_mtime - 7200};
  return utimensat(AT_FDCWD, path, (struct timespec[]){earlier, earlier}, 0);
}

static void an_unfinished_one_is_left_to_its_writer_until_the_expiry(void **state) {
  (void)state;
  const char *root = scratch_path("pending");
  Job bare = bare_job_new(root, COUNT, "");
  Job job = job_new(root, COUNT, .pending_snapshot_expiry_seconds = 3600);
  Job reader = job_new(root, COUNT, .mode = "read"), writer = job_new(root, COUNT, .mode = "write");
  job_start(&bare, 1);
  assert_ok(job_read(&bare, 30));
  assert_int_equal(job_edition(&job, 2, COUNT), 2);
  assert_int_equal(tfo_data_snapshot_count(job.snapshot, TFO_SNAPSHOT_PASSED), 1);
  assert_fails(job_run(&writer, 2), TFO_ABORTED, "pending_snapshot_expiry_seconds");
  job_free(&bare);
  assert_fails(job_run(&reader, 2), TFO_DATA_LOSS, "unfinished: snapshot.metadata");
  assert_int_equal(nftw(root, set_back, 8, FTW_PHYS), 0);
  assert_int_equal(job_edition(&job, 3, COUNT), 3);
  assert_int_equal(job_edition(&reader, 4, COUNT), 3);
  job_free(&job);
  job_free(&reader);
  job_free(&writer);
}

static void a_writer_that_begins_meanwhile_keeps_the_folder(void **state) {
  (void)state;
  const char *root = scratch_path("overtaken");
  Job bare = bare_job_new(root, COUNT, ""), job = job_new(root, COUNT);
  job_start(&job, 1);
  assert_ok(job_read(&job, 10));
  job_start(&bare, 2);
  assert_ok(job_read(&bare, 10));
  assert_ok(job_read(&job, INT64_MAX));
  assert_int_equal(job.seen, COUNT);
  assert_ok(job_read(&bare, INT64_MAX));
  assert_int_equal(job_edition(&job, 3, COUNT), 2);
  job_free(&job);
  job_free(&bare);
}

static void a_source_that_is_newer_makes_it_stale(void **state) {
  (void)state;
  const char *root = scratch_path("aged"), *source = scratch_path("source");
  write_bare(root, "");
  write_file(source, "x", 1);
  struct timespec later = {.tv_sec = time(NULL) + 5};
  assert_int_equal(utimensat(AT_FDCWD, source, (struct timespec[]){later, later}, 0), 0);
  Job job = job_new(root, COUNT, .mode = "read", .sources = TFO_STRINGS(source));
  assert_fails(job_run(&job, 2), TFO_FAILED_PRECONDITION, "source is newer");
  assert_int_equal(nftw(source, set_back, 1, 0), 0);
  assert_int_equal(job_edition(&job, 2, COUNT), 1);
  job_free(&job);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(one_is_read_and_gets_a_manifest),
      cmocka_unit_test(the_bare_op_reads_ours),
      cmocka_unit_test(another_compression_a_cut_or_text_is_refused),
      cmocka_unit_test(an_unfinished_one_is_left_to_its_writer_until_the_expiry),
      cmocka_unit_test(a_writer_that_begins_meanwhile_keeps_the_folder),
      cmocka_unit_test(a_source_that_is_newer_makes_it_stale),
  };
  jobs_start_quickly = true;
  return cmocka_run_group_tests(tests, NULL, NULL);
}
