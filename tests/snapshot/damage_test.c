/* Each way in which a snapshot can be wrong: mode "read" refuses it, and mode "auto" mends it. */
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "snapshot/job.h"

enum { COUNT = 100 };

typedef struct Site {
  const char *root;
  Job automatic, reader, writer;
} Site;

static int set_up(void **state) {
  static Site site;
  site.root = scratch_path("site");
  site.automatic = job_new(site.root, COUNT);
  site.reader = job_new(site.root, COUNT, .mode = "read");
  site.writer = job_new(site.root, COUNT, .mode = "write");
  *state = &site;
  return 0;
}

static int tear_down(void **state) {
  Site *site = *state;
  job_free(&site->automatic);
  job_free(&site->reader);
  job_free(&site->writer);
  return 0;
}

static const char *in_snapshot(const char *name) { return scratch_path("site/custom-n/%s", name); }
static const char *shard(int number) {
  return scratch_path("site/custom-n/custom/%08d.snapshot", number);
}

static Site *with_edition_one(void **state) {
  Site *site = *state;
  job_edition(&site->writer, 1, COUNT);
  return site;
}

static void assert_refused_then_mended(Site *site, TfoCode code, const char *text) {
  assert_fails(job_run(&site->reader, 2), code, text);
  assert_int_equal(site->reader.seen, 0);
  assert_int_equal(job_edition(&site->automatic, 3, COUNT), 3);
  assert_fails(tfo_data_snapshot_miss(site->automatic.snapshot), code, text);
  assert_int_equal(job_edition(&site->reader, 4, COUNT), 3);
}

static void a_truncated_shard_is_found(void **state) {
  Site *site = with_edition_one(state);
  assert_int_equal(truncate(shard(1), 0), 0);
  assert_refused_then_mended(site, TFO_DATA_LOSS, "custom/00000001.snapshot has changed from");
}

static void a_changed_shard_is_found(void **state) {
  Site *site = with_edition_one(state);
  flip_bit(shard(2), file_size(shard(2)) - 1, 0);
  assert_refused_then_mended(site, TFO_DATA_LOSS, "custom/00000002.snapshot has changed");
}

static void a_missing_last_shard_is_found(void **state) {
  Site *site = with_edition_one(state);
  const char *last = shard((int)count_matches(in_snapshot("custom/*")) - 1);
  assert_int_equal(unlink(last), 0);
  assert_refused_then_mended(site, TFO_DATA_LOSS, strrchr(last, '/'));
}

static void a_snapshot_without_shards_is_found(void **state) {
  Site *site = with_edition_one(state);
  for (int i = 0; unlink(shard(i)) == 0; i++) continue;
  assert_refused_then_mended(site, TFO_DATA_LOSS, "custom/00000000.snapshot is missing");
}

static void a_shard_replaced_by_text_is_found(void **state) {
  Site *site = with_edition_one(state);
  write_file(shard(0), "not a shard at all\n", 19);
  assert_refused_then_mended(site, TFO_DATA_LOSS, "00000000.snapshot has changed");
}

static void a_further_shard_is_found(void **state) {
  Site *site = with_edition_one(state);
  assert_int_equal(link(shard(0), shard(999)), 0);
  assert_refused_then_mended(site, TFO_DATA_LOSS, "00000999.snapshot is not in the manifest");
}

static void a_lost_manifest_or_metadata_is_found(void **state) {
  Site *site = with_edition_one(state);
  assert_int_equal(unlink(in_snapshot("manifest.json")), 0);
  assert_refused_then_mended(site, TFO_DATA_LOSS, "manifest.json is missing");
  assert_int_equal(unlink(in_snapshot("snapshot.metadata")), 0);
  assert_refused_then_mended(site, TFO_DATA_LOSS, "snapshot.metadata is missing");
}

static void another_compression_is_found(void **state) {
  Site *site = *state;
  for (int i = 1; i < 3; i++) {
    Job other = job_new(site->root, COUNT, .mode = "write", .compression = compressions[i]);
    job_edition(&other, 1, COUNT);
    job_free(&other);
    assert_refused_then_mended(site, TFO_FAILED_PRECONDITION, compressions[i]);
  }
}

static void other_components_are_found(void **state) {
  Site *site = *state;
  TfoScope *s = tfo_eager_new(NULL);
  TfoOutputs element = TFO_OUTPUTS(tfo_i64(s, 0), tfo_str(s, ""), tfo_f32(s, 0));
  TfoData *data = tfo_data_snapshot(s, tfo_data_tensors(s, element), site->root,
                                    .snapshot_name = "n", .mode = "write");
  TfoDataIterator *iterator = tfo_data_iterator(s, tfo_data_skip(s, data, 2));
  TfoTensor *values[3];
  bool more;
  assert_ok(tfo_data_start(iterator, NULL, TFO_NO_FEEDS));
  assert_ok(tfo_data_next(iterator, NULL, values, &more));
  tfo_scope_free(s);
  assert_refused_then_mended(site, TFO_FAILED_PRECONDITION, "component 2 in manifest.json");
}

static void a_later_version_is_left_alone(void **state) {
  Site *site = with_edition_one(state);
  const char text[] = "{\"format\": \"tfops-snapshot\", \"version\": 2}";
  write_file(in_snapshot("manifest.json"), text, strlen(text));
  assert_fails(job_run(&site->reader, 2), TFO_UNIMPLEMENTED, "has version 2");
  assert_fails(job_run(&site->automatic, 2), TFO_UNIMPLEMENTED, "has version 2");
  assert_int_equal(file_size(in_snapshot("manifest.json")), strlen(text));
}

static void a_shard_that_changes_during_a_pass_ends_it_with_an_error(void **state) {
  Site *site = with_edition_one(state);
  job_start(&site->reader, 2);
  assert_ok(job_read(&site->reader, 1));
  write_file(shard((int)count_matches(in_snapshot("custom/*")) - 1), "text", 4);
  assert_fails(job_read(&site->reader, INT64_MAX), TFO_DATA_LOSS, "while it was being read");
  assert_true(site->reader.is_in_order);
}

static void a_failed_rewrite_leaves_the_old_snapshot(void **state) {
  Site *site = with_edition_one(state);
  assert_fails(job_run_limited(&site->writer, 2, 100), TFO_RESOURCE_EXHAUSTED,
               "cannot write custom/00000000.snapshot");
  assert_int_equal(count_matches(scratch_path("site/.tfops-*/*")), 0);
  assert_int_equal(job_edition(&site->reader, 3, COUNT), 1);
}

static void a_live_writer_is_left_alone(void **state) {
  Site *site = with_edition_one(state);
  assert_int_equal(unlink(shard(0)), 0);
  Job first = job_new(site->root, COUNT);
  job_start(&first, 2);
  assert_ok(job_read(&first, 10));
  assert_int_equal(job_edition(&site->automatic, 3, COUNT), 3);
  assert_fails(tfo_data_snapshot_miss(site->automatic.snapshot), TFO_ABORTED, "another pass");
  assert_fails(job_run(&site->writer, 4), TFO_ABORTED, "another pass is writing it");
  assert_ok(job_read(&first, INT64_MAX));
  job_free(&first);
  assert_int_equal(job_edition(&site->reader, 5, COUNT), 2);
}

static void what_is_no_snapshot_is_never_replaced(void **state) {
  Site *site = with_edition_one(state);
  const char *const names[] = {"notes.txt", "custom/notes.txt"};
  for (int i = 0; i < 2; i++) {
    write_file(in_snapshot(names[i]), "mine", 4);
    assert_int_equal(job_edition(&site->automatic, 2, COUNT), 1);
    assert_fails(job_run(&site->writer, 2), TFO_FAILED_PRECONDITION, "notes.txt is no part of");
    assert_int_equal(unlink(in_snapshot(names[i])), 0);
  }
  job_start(&site->writer, 2);
  assert_ok(job_read(&site->writer, 1));
  write_file(in_snapshot("late.txt"), "mine", 4);
  assert_fails(job_read(&site->writer, INT64_MAX), TFO_FAILED_PRECONDITION, "late.txt");
  assert_int_equal(unlink(in_snapshot("late.txt")), 0);

  write_file(scratch_path("site/custom-file"), "mine", 4);
  Job job = job_new(site->root, COUNT, .snapshot_name = "file");
  assert_fails(job_run(&job, 1), TFO_FAILED_PRECONDITION, "is no part of a snapshot");
  assert_int_equal(file_size(scratch_path("site/custom-file")), 4);
  job_free(&job);
}

static void a_pipe_in_place_of_a_shard_does_not_hang(void **state) {
  Site *site = with_edition_one(state);
  assert_int_equal(unlink(shard(0)), 0);
  assert_int_equal(mkfifo(shard(0), 0600), 0);
  assert_fails(job_run(&site->reader, 2), TFO_DATA_LOSS, "is not a regular file");
  assert_int_equal(unlink(shard(0)), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_truncated_shard_is_found),
      cmocka_unit_test(a_changed_shard_is_found),
      cmocka_unit_test(a_missing_last_shard_is_found),
      cmocka_unit_test(a_snapshot_without_shards_is_found),
      cmocka_unit_test(a_shard_replaced_by_text_is_found),
      cmocka_unit_test(a_further_shard_is_found),
      cmocka_unit_test(a_lost_manifest_or_metadata_is_found),
      cmocka_unit_test(another_compression_is_found),
      cmocka_unit_test(other_components_are_found),
      cmocka_unit_test(a_later_version_is_left_alone),
      cmocka_unit_test(a_shard_that_changes_during_a_pass_ends_it_with_an_error),
      cmocka_unit_test(a_failed_rewrite_leaves_the_old_snapshot),
      cmocka_unit_test(a_live_writer_is_left_alone),
      cmocka_unit_test(what_is_no_snapshot_is_never_replaced),
      cmocka_unit_test(a_pipe_in_place_of_a_shard_does_not_hang),
  };
  jobs_start_quickly = true;
  return cmocka_run_group_tests(tests, set_up, tear_down);
}
