/* A snapshot and what it was made from: files, tables and variables; and positions inside one. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "data/reader.h"
#include "snapshot/job.h"

static void load(TfoScope *s, TfoOutputs path, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_read_file(s, path.data[0])));
}

static TfoData *contents_of(TfoScope *s, const char *pattern) {
  return tfo_data_map(s, tfo_data_files(s, TFO_STRINGS(scratch_path("%s", pattern))), load, NULL);
}

static void assert_restart(Reader r, const char *expected) {
  assert_ok(tfo_data_restart(r.iterator, r.session));
  assert_next(r, EVERYTHING, expected);
}

static void a_rewrite_reads_the_files_and_not_a_cache_or_an_old_list(void **state) {
  TfoScope *s = *state;
  text_file(s, "in-a", "A");
  TfoData *cached = tfo_data_cache(s, contents_of(s, "in-*"));
  TfoData *kept = tfo_data_snapshot(s, cached, scratch_path("anew"), .snapshot_name = "n");
  Reader r = reader_start(s, kept);
  assert_next(r, EVERYTHING, "\"A\"");
  text_file(s, "in-a", "Z");
  text_file(s, "in-b", "B");
  for (int i = 0; i < 2; i++) assert_restart(r, "\"Z\" \"B\"");
  assert_int_equal(tfo_data_snapshot_count(kept, TFO_SNAPSHOT_READ), 1);
}

static void a_source_that_is_edited_and_put_back_meanwhile_keeps_nothing(void **state) {
  (void)state;
  const char *source = scratch_path("edited");
  write_file(source, "a", 1);
  Job job = job_new(scratch_path("torn"), 200, .sources = TFO_STRINGS(source));
  job_start(&job, 1);
  assert_ok(job_read(&job, 1));
  write_file(source, "a", 1);
  assert_int_equal(utimensat(0, source, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
  assert_ok(job_read(&job, INT64_MAX));
  assert_int_equal(tfo_data_snapshot_count(job.snapshot, TFO_SNAPSHOT_DROPPED), 1);
  assert_fails(tfo_data_snapshot_miss(job.snapshot), TFO_ABORTED, "edited changed while");
  job_free(&job);
}

static void one_opens_where_its_files_are_absent_with_a_name_or_without(void **state) {
  TfoScope *s = *state;
  for (int named = 0; named < 2; named++) {
    text_file(s, "gone-a", "A");
    const char *folder = scratch_path("shipped%d", named);
    Reader r = reader_start(s, tfo_data_snapshot(s, contents_of(s, "gone-*"), folder,
                                                 .snapshot_name = named ? "n" : ""));
    assert_next(r, EVERYTHING, "\"A\"");
    unlink(scratch_path("gone-a"));
    assert_ok(tfo_data_start(r.iterator, r.session, TFO_NO_FEEDS));
    assert_next(r, EVERYTHING, "\"A\"");
    assert_int_equal(rename(folder, scratch_path("moved%d", named)), 0);
    assert_ok(tfo_data_restart(r.iterator, r.session));
    assert_next_fails(r, "", TFO_INVALID_ARGUMENT, "no file matches");
    assert_next_fails(r, "", TFO_CANCELLED, "restart");
    tfo_session_free(r.session);
  }
}

static void find(TfoScope *s, TfoOutputs key, void *table) {
  tfo_function_return(s, TFO_OUTPUTS(tfo_lookup_table_find_v2(s, *(TfoOutput *)table, key.data[0],
                                                              tfo_i64(s, -1))));
}

static void a_changed_table_makes_it_stale_and_another_order_of_filling_does_not(void **state) {
  TfoScope *s = *state;
  TfoOutput table = tfo_mutable_hash_table_v2(s, TFO_INT64, TFO_INT64);
  TfoData *kept = tfo_data_snapshot(s, tfo_data_map(s, numbers(s, 2), find, &table),
                                    scratch_path("[table]"), .snapshot_name = "n");
  Reader r = reader_start(s, kept);
  assert_next(r, EVERYTHING, "-1 -1");
  TfoOutput up = tfo_i64s(s, TFO_INTS(0, 1)), down = tfo_i64s(s, TFO_INTS(1, 0));
  tfo_lookup_table_import_v2(s, table, up, down);
  assert_restart(r, "1 0");
  assert_fails(tfo_data_snapshot_miss(kept), TFO_FAILED_PRECONDITION, "lookup table has changed");
  tfo_lookup_table_import_v2(s, table, down, up);
  assert_restart(r, "1 0");
  assert_int_equal(tfo_data_snapshot_count(kept, TFO_SNAPSHOT_READ), 1);
  tfo_lookup_table_import_v2(s, table, up, up);
  assert_restart(r, "0 1");
}

static void add_variable(TfoScope *s, TfoOutputs n, void *variable) {
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_add_v2(s, n.data[0], tfo_var_read(s, *(TfoOutput *)variable))));
}

static void nothing_is_kept_under_the_hash_of_a_variable_s_old_value(void **state) {
  TfoScope *s = *state;
  TfoOutput offset = tfo_var_from(s, "offset", tfo_i64(s, 10));
  TfoData *kept = tfo_data_snapshot(s, tfo_data_map(s, numbers(s, 2), add_variable, &offset),
                                    scratch_path("variable"));
  Reader r = reader_start(s, kept);
  tfo_var_assign(s, offset, tfo_i64(s, 20));
  assert_next(r, EVERYTHING, "20 21");
  assert_fails(tfo_data_snapshot_miss(kept), TFO_ABORTED, "a variable has changed");
  tfo_var_assign(s, offset, tfo_i64(s, 10));
  assert_restart(r, "10 11");
  assert_int_equal(tfo_data_snapshot_count(kept, TFO_SNAPSHOT_WRITTEN), 1);
}

static void windows_are_refused_and_never_kept(void **state) {
  TfoScope *s = *state;
  const char *folder = scratch_path("windows");
  assert_refused(s, tfo_data_snapshot(s, tfo_data_window(s, numbers(s, 2), 2), folder), "a window");
  TfoOutput packed = tfo_pack(s, TFO_OUTPUTS(tfo_data_handle(numbers(s, 1))));
  TfoData *hidden = tfo_data_tensors(s, TFO_OUTPUTS(packed));
  TfoData *kept = tfo_data_snapshot(s, hidden, folder);
  assert_pass_fails(s, tfo_data_skip(s, kept, 5), "", TFO_INVALID_ARGUMENT, "not be read back");
  assert_int_equal(count_matches(scratch_path("windows/*")), 0);
}

static TfoError *fail_at_two(int64_t index, TfoTensor **values, void *count) {
  return index == 2 ? tfo_error_new(TFO_NOT_FOUND, "no two") : tens(index, values, count);
}

static void a_writing_pass_goes_on_with_an_error_for_each_element_that_it_lacks(void **state) {
  TfoScope *s = *state;
  static int64_t count = 5;
  TfoData *d = tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), fail_at_two, &count);
  Reader r = reader_start(s, tfo_data_snapshot(s, d, scratch_path("gap"), .snapshot_name = "n"));
  assert_next_fails(r, "0", TFO_NOT_FOUND, "no two");
  assert_next_fails(r, "", TFO_DATA_LOSS, "lost the element before");
  assert_next(r, EVERYTHING, "30 40");
  assert_int_equal(count_matches(scratch_path("gap/*")), 0);
}

static void any_pass_clears_away_the_drafts_of_dead_writers(void **state) {
  TfoScope *s = *state;
  mkdir(scratch_path("litter"), 0777);
  mkdir(scratch_path("litter/.tfops-other"), 0777);
  mkdir(scratch_path("litter/.tfops-other/0123456789abcdef"), 0777);
  Job living = job_new(scratch_path("litter"), 100);
  job_start(&living, 1);
  assert_ok(job_read(&living, 1));
  assert_elements(s, tfo_data_snapshot(s, numbers(s, 1), scratch_path("litter")), "0");
  assert_int_equal(count_matches(scratch_path("litter/.tfops-*")), 1);
  assert_ok(job_read(&living, INT64_MAX));
  assert_int_equal(tfo_data_snapshot_count(living.snapshot, TFO_SNAPSHOT_WRITTEN), 1);
  job_free(&living);
}

/* Far enough from its end that reading ahead does not get there. */
static TfoData *long_pass(TfoScope *s, const char *pattern) {
  return tfo_data_repeat(s, contents_of(s, pattern), 50);
}

static void pass_over(Reader r, int count) {
  char *text;
  assert_ok(reader_text(r, count, &text));
  free(text);
}

/* Then it goes on to the next pass. */
static void save_after_one(Reader r, TfoBytes *position) {
  pass_over(r, 1);
  assert_ok(tfo_data_save_bytes(r.iterator, r.session, position));
  pass_over(r, EVERYTHING);
  assert_ok(tfo_data_restart(r.iterator, r.session));
}

static void a_position_is_refused_once_the_snapshot_has_other_contents(void **state) {
  TfoScope *s = *state;
  text_file(s, "moving", "A");
  Reader r = reader_start(s, tfo_data_snapshot(s, long_pass(s, "moving"), scratch_path("moved")));
  TfoBytes writing, reading;
  save_after_one(r, &writing);
  save_after_one(r, &reading);
  text_file(s, "moving", "Z");
  pass_over(r, EVERYTHING);
  assert_ok(tfo_data_restart(r.iterator, r.session));
  pass_over(r, 49);
  assert_fails(tfo_data_restore_bytes(r.iterator, r.session, writing), TFO_FAILED_PRECONDITION,
               "changed since the position was saved");
  assert_fails(tfo_data_restore_bytes(r.iterator, r.session, reading), TFO_FAILED_PRECONDITION,
               "changed since the position was saved");
  assert_next(r, EVERYTHING, "\"Z\"");
  tfo_bytes_free(&writing);
  tfo_bytes_free(&reading);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(a_rewrite_reads_the_files_and_not_a_cache_or_an_old_list),
      cmocka_unit_test(a_source_that_is_edited_and_put_back_meanwhile_keeps_nothing),
      graph_test(one_opens_where_its_files_are_absent_with_a_name_or_without),
      eager_test(a_changed_table_makes_it_stale_and_another_order_of_filling_does_not),
      eager_test(nothing_is_kept_under_the_hash_of_a_variable_s_old_value),
      eager_test(windows_are_refused_and_never_kept),
      eager_test(a_writing_pass_goes_on_with_an_error_for_each_element_that_it_lacks),
      eager_test(any_pass_clears_away_the_drafts_of_dead_writers),
      eager_test(a_position_is_refused_once_the_snapshot_has_other_contents),
  };
  jobs_start_quickly = true;
  return cmocka_run_group_tests(tests, NULL, NULL);
}
