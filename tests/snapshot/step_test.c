/* The snapshot step when nothing is damaged. */
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "snapshot/job.h"

#define assert_counts(data, read, written, passed, dropped)                         \
  do {                                                                              \
    assert_int_equal(tfo_data_snapshot_count(data, TFO_SNAPSHOT_READ), read);       \
    assert_int_equal(tfo_data_snapshot_count(data, TFO_SNAPSHOT_WRITTEN), written); \
    assert_int_equal(tfo_data_snapshot_count(data, TFO_SNAPSHOT_PASSED), passed);   \
    assert_int_equal(tfo_data_snapshot_count(data, TFO_SNAPSHOT_DROPPED), dropped); \
  } while (0)

/* The first components of a pass, as tfo_tensor_print writes them, or the first error. With
 * `persist` it reads on after errors, for as long as the pass can go on. */
static TfoError *print_pass(TfoScope *s, const TfoData *data, bool persist, char text[1024]) {
  TfoDataIterator *iterator = tfo_data_iterator(s, data);
  TfoSession *session = NULL;
  if (!tfo_eager_is_on(s)) session = job_session(s);
  TfoError *first = tfo_data_start(iterator, session, TFO_NO_FEEDS);
  FILE *out = fmemopen(text, 1024, "w");
  *text = '\0';
  for (bool more = !first; more;) {
    TfoTensor *value;
    TfoError *error = tfo_data_next(iterator, session, &value, &more);
    if (more) tfo_tensor_print(value, out);
    tfo_tensor_free(value);
    more |= error && persist && tfo_error_code(error) != TFO_CANCELLED;
    tfo_error_free(first ? error : NULL);
    if (!first) first = error;
  }
  fclose(out);
  tfo_session_free(session);
  return first;
}

static void assert_pass(TfoScope *s, const TfoData *data, const char *expected) {
  char text[1024];
  assert_ok(print_pass(s, tfo_data_batch(s, data, 100), false, text));
  text[strcspn(text, "\n")] = '\0';
  assert_string_equal(text, expected);
}

static TfoError *try_pass(TfoScope *s, const TfoData *data) {
  char text[1024];
  return print_pass(s, data, true, text);
}

static void the_first_pass_writes_and_the_second_reads(void **state) {
  (void)state;
  for (int i = 0; i < 3; i++) {
    Job job = job_new(scratch_path("first%d", i), 100, .compression = compressions[i]);
    assert_int_equal(job_edition(&job, 1, 100), 1);
    assert_counts(job.snapshot, 0, 1, 0, 0);
    assert_fails(tfo_data_snapshot_miss(job.snapshot), TFO_NOT_FOUND, "custom-n");
    assert_int_equal(job_edition(&job, 2, 100), 1);
    assert_counts(job.snapshot, 1, 1, 0, 0);
    assert_true(count_matches(scratch_path("first%d/custom-n/custom/*.snapshot", i)) > 0);
    assert_int_equal(count_matches(scratch_path("first%d/*", i)), 1);
    assert_int_equal(count_matches(scratch_path("first%d/.tfops-*/*", i)), 0);
    job_free(&job);
  }
}

static void a_repeat_writes_once_and_then_reads(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("repeat%d", tfo_eager_is_on(s));
  TfoData *kept = tfo_data_snapshot(s, tfo_data_range(s, 0, 3, 1), path);
  assert_pass(s, tfo_data_repeat(s, kept, 3), "int64[9] [0, 1, 2, 0, 1, 2, 0, 1, 2]");
  assert_counts(kept, 2, 1, 0, 0);
}

static void without_a_name_the_steps_tell_snapshots_apart(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("unnamed");
  assert_pass(s, tfo_data_snapshot(s, tfo_data_range(s, 0, 2, 1), path), "int64[2] [0, 1]");
  assert_pass(s, tfo_data_snapshot(s, tfo_data_range(s, 1, 3, 1), path), "int64[2] [1, 2]");
  TfoData *again = tfo_data_snapshot(s, tfo_data_range(s, 0, 2, 1), scratch_path("./unnamed/"));
  assert_pass(s, again, "int64[2] [0, 1]");
  assert_counts(again, 1, 0, 0, 0);
}

static void subtract(TfoScope *s, TfoOutputs n, void *user) {
  const TfoOutput *pair = user;
  TfoOutput difference = tfo_sub(s, pair[0], pair[1]);
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, difference, n.data[0])));
}

static void without_a_name_functions_and_their_captures_count(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("functions%d", tfo_eager_is_on(s));
  TfoOutput pairs[][2] = {{tfo_i64(s, 5), tfo_i64(s, 3)}, {tfo_i64(s, 3), tfo_i64(s, 5)}};
  for (int i = 0; i < 3; i++) {
    TfoData *input = tfo_data_map(s, tfo_data_range(s, 0, 1, 1), subtract, pairs[i % 2]);
    TfoData *kept = tfo_data_snapshot(s, tfo_data_shuffle(s, input, 4), path);
    assert_pass(s, kept, i % 2 ? "int64[1] [-2]" : "int64[1] [2]");
    assert_int_equal(tfo_data_snapshot_count(kept, TFO_SNAPSHOT_READ), i == 2);
  }
}

static void add_constant(TfoScope *s, TfoOutputs n, void *user) {
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, n.data[0], tfo_i64(s, *(int *)user))));
}

static void without_a_name_a_constant_in_a_callback_counts(void **state) {
  TfoScope *s = *state;
  for (int i = 0; i < 2; i++) {
    TfoData *input = tfo_data_map(s, tfo_data_range(s, 0, 1, 1), add_constant, &i);
    assert_pass(s, tfo_data_snapshot(s, input, scratch_path("bodies")),
                i ? "int64[1] [1]" : "int64[1] [0]");
  }
}

static void without_a_name_fed_values_count(void **state) {
  (void)state;
  Job job = job_new(scratch_path("fed"), 5, .snapshot_name = NULL);
  for (int i = 0; i < 3; i++) assert_int_equal(job_edition(&job, i % 2, 5), i % 2);
  assert_counts(job.snapshot, 1, 2, 0, 0);
  job_free(&job);
}

static void a_snapshot_can_feed_another(void **state) {
  (void)state;
  for (int run = 0; run < 2; run++) {
    TfoScope *s = tfo_scope_new();
    TfoData *inner = tfo_data_snapshot(s, tfo_data_range(s, 0, 4, 1), scratch_path("nested"));
    TfoData *outer = tfo_data_snapshot(s, tfo_data_skip(s, inner, 1), scratch_path("nested"));
    assert_pass(s, outer, "int64[3] [1, 2, 3]");
    assert_counts(inner, 0, !run, 0, 0);
    assert_counts(outer, run, !run, 0, 0);
    tfo_scope_free(s);
  }
}

static void an_empty_dataset_is_kept_too(void **state) {
  (void)state;
  for (int i = 0; i < 3; i++) {
    Job job = job_new(scratch_path("empty%d", i), 0, .compression = compressions[i]);
    job_edition(&job, 1, 0);
    job_edition(&job, 1, 0);
    assert_counts(job.snapshot, 1, 1, 0, 0);
    job_free(&job);
  }
}

static void passthrough_leaves_the_disk_alone(void **state) {
  (void)state;
  Job job = job_new(scratch_path("untouched"), 10, .mode = "passthrough");
  assert_int_equal(job_edition(&job, 1, 10), 1);
  assert_int_equal(job_edition(&job, 2, 10), 2);
  assert_counts(job.snapshot, 0, 0, 2, 0);
  assert_int_equal(file_size(scratch_path("untouched")), -1);
  job_free(&job);
}

static void rewriting_a_name_replaces_it_whole(void **state) {
  (void)state;
  const char *path = scratch_path("rewritten");
  Job longer = job_new(path, 200), shorter = job_new(path, 30, .mode = "write");
  assert_int_equal(job_edition(&longer, 1, 200), 1);
  assert_int_equal(job_edition(&shorter, 2, 30), 2);
  assert_int_equal(job_edition(&longer, 3, 30), 2);
  job_free(&longer);
  job_free(&shorter);
}

static void a_reader_keeps_its_snapshot_while_that_is_replaced(void **state) {
  (void)state;
  const char *path = scratch_path("held");
  Job reader = job_new(path, 500), writer = job_new(path, 500, .mode = "write");
  job_edition(&writer, 1, 500);
  job_start(&reader, 9);
  assert_ok(job_read(&reader, 5));
  job_edition(&writer, 2, 500);
  job_edition(&writer, 3, 500);
  assert_ok(job_read(&reader, INT64_MAX));
  assert_true(reader.seen == 500 && reader.is_in_order && reader.found_edition == 1);
  assert_int_equal(job_edition(&reader, 9, 500), 3);
  job_edition(&writer, 4, 500);
  assert_int_equal(count_matches(scratch_path("held/.tfops-*/*")), 0);
  job_free(&reader);
  job_free(&writer);
}

static void a_pass_that_stops_early_keeps_nothing_and_blocks_nobody(void **state) {
  (void)state;
  const char *path = scratch_path("early");
  Job quitter = job_new(path, 100), reader = job_new(path, 100, .mode = "read");
  job_start(&quitter, 1);
  assert_ok(job_read(&quitter, 50));
  assert_fails(job_run(&reader, 2), TFO_NOT_FOUND, "early/custom-n");
  job_start(&quitter, 3);
  assert_counts(quitter.snapshot, 0, 0, 0, 1);
  assert_ok(job_read(&quitter, 50));
  job_free(&quitter);
  assert_int_equal(count_matches(scratch_path("early/.tfops-*/*")), 0);
  Job next = job_new(path, 100);
  assert_int_equal(job_edition(&next, 4, 100), 4);
  assert_int_equal(job_edition(&reader, 5, 100), 4);
  job_free(&next);
  job_free(&reader);
}

static void threads_and_shuffled_shards_lose_no_element(void **state) {
  (void)state;
  Job job = job_new(scratch_path("threads"), 300, .num_writer_threads = 3, .num_reader_threads = 4,
                    .reader_buffer_size = 1, .writer_buffer_size = 1);
  Job shuffled = job_new(scratch_path("shuffled"), 300, .shuffle_on_read = true, .seed = 1);
  for (int edition = 1; edition <= 2; edition++) {
    assert_ok(job_run(&job, edition));
    assert_ok(job_run(&shuffled, edition));
    assert_true(job.seen == 300 && job.found_edition == 1);
    assert_true(shuffled.seen == 300 && shuffled.is_in_order == (edition == 1));
  }
  job_free(&job);
  job_free(&shuffled);
}

static void path_prefixes_choose_where_to_look_and_where_to_write(void **state) {
  (void)state;
  const char *local = scratch_path("local"), *shared = scratch_path("shared");
  Job job = job_new("/cache", 20, .reader_path_prefix = shared, .writer_path_prefix = local);
  assert_int_equal(job_edition(&job, 1, 20), 1);
  assert_int_equal(job_edition(&job, 2, 20), 1);
  assert_true(file_size(scratch_path("local/cache/custom-n/manifest.json")) > 0);
  Job other = job_new(scratch_path("shared/cache"), 20);
  job_edition(&other, 3, 20);
  assert_int_equal(job_edition(&job, 4, 20), 3);
  job_free(&job);
  job_free(&other);
}

static void paths_and_names_may_hold_any_bytes(void **state) {
  TfoScope *s = *state;
  const char *source = scratch_path("caf\xe9.txt");
  write_file(source, "a\n", 2);
  TfoData *kept = tfo_data_snapshot(s, tfo_data_lines(s, tfo_str(s, source)),
                                    scratch_path("odd [1]*"), .snapshot_name = "\"?\xff");
  assert_pass(s, tfo_data_repeat(s, kept, 2), "string[2] [\"a\", \"a\"]");
  assert_counts(kept, 1, 1, 0, 0);
}

static void read_lines(TfoScope *s, TfoOutputs file, void *user) {
  (void)user;
  tfo_data_return(s, tfo_data_lines(s, file.data[0]));
}

static void an_edited_source_makes_it_stale(void **state) {
  TfoScope *s = *state;
  int eager = tfo_eager_is_on(s);
  const char *path = scratch_path("stale%d", eager), *file = scratch_path("source%d.txt", eager);
  write_file(file, "a\nb\n", 4);
  TfoData *lines =
      tfo_data_interleave(s, tfo_data_files(s, TFO_STRINGS(file)), read_lines, NULL, 2);
  TfoData *kept = tfo_data_snapshot(s, lines, path, .snapshot_name = "n");
  TfoData *strict = tfo_data_snapshot(s, lines, path, .snapshot_name = "n", .mode = "read");
  assert_pass(s, kept, "string[2] [\"a\", \"b\"]");
  write_file(file, "a\nb\n", 4);
  assert_pass(s, strict, "string[2] [\"a\", \"b\"]");
  write_file(file, "a\nc\n", 4);
  assert_fails(try_pass(s, strict), TFO_FAILED_PRECONDITION, ".txt has changed");
  assert_pass(s, kept, "string[2] [\"a\", \"c\"]");
  assert_fails(tfo_data_snapshot_miss(kept), TFO_FAILED_PRECONDITION, "stale");
  assert_counts(kept, 0, 2, 0, 0);
}

static void a_source_that_has_long_been_unchanged_is_known_by_its_stamp(void **state) {
  (void)state;
  Job job = job_new(scratch_path("stamped"), 5, .sources = TFO_STRINGS("/bin/sh"));
  for (int edition = 1; edition <= 2; edition++) assert_int_equal(job_edition(&job, edition, 5), 1);
  char text[2048] = "";
  FILE *manifest = fopen(scratch_path("stamped/custom-n/manifest.json"), "r");
  assert_true(fread(text, 1, sizeof text - 1, manifest) > 0);
  fclose(manifest);
  assert_non_null(strstr(text, "\"stamp\""));
  job_free(&job);
}

static void read_computed_name(TfoScope *s, TfoOutputs number, void *user) {
  TfoOutput name =
      tfo_string_join(s, TFO_OUTPUTS(tfo_str(s, user), tfo_as_string(s, number.data[0])));
  tfo_function_return(s, TFO_OUTPUTS(tfo_read_file(s, name)));
}

static void sources_cover_names_that_a_callback_computes(void **state) {
  TfoScope *s = *state;
  write_file(scratch_path("part0"), "x", 1);
  TfoData *input =
      tfo_data_map(s, tfo_data_range(s, 0, 1, 1), read_computed_name, (void *)scratch_path("part"));
  TfoData *kept = tfo_data_snapshot(s, input, scratch_path("computed"),
                                    .sources = TFO_STRINGS(scratch_path("part*")));
  assert_pass(s, kept, "string[1] [\"x\"]");
  write_file(scratch_path("part0"), "y", 1);
  assert_pass(s, kept, "string[1] [\"y\"]");
  write_file(scratch_path("part1"), "z", 1);
  assert_pass(s, kept, "string[1] [\"y\"]");
  assert_fails(tfo_data_snapshot_miss(kept), TFO_FAILED_PRECONDITION, "part1 is not in the");
  unlink(scratch_path("part0"));
  unlink(scratch_path("part1"));
  assert_pass(s, kept, "string[1] [\"y\"]");
  assert_counts(kept, 1, 3, 0, 0);
}

static TfoError *fail_at(int64_t index, TfoTensor **values, void *user) {
  if (index == *(const int64_t *)user) return tfo_error_new(TFO_NOT_FOUND, "no element today");
  return index < 4 ? tfo_tensor_new(TFO_INT64, TFO_SCALAR, &index, values) : NULL;
}

static void an_error_in_the_input_keeps_nothing_even_if_reading_goes_on(void **state) {
  TfoScope *s = *state;
  int64_t bad;
  TfoData *input = tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), fail_at, &bad);
  TfoData *kept = tfo_data_snapshot(s, input, scratch_path("failing"), .snapshot_name = "n");
  TfoData *ahead = tfo_data_prefetch(s, tfo_data_batch(s, kept, 2), 8);
  for (bad = 0; bad <= 4; bad++)
    assert_fails(try_pass(s, ahead), TFO_NOT_FOUND, "no element today");
  assert_counts(kept, 0, 0, 0, 5);
  bad = -1;
  assert_pass(s, kept, "int64[4] [0, 1, 2, 3]");
  assert_null(tfo_data_snapshot(s, input, scratch_path("failing")));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "needs snapshot_name");
}

static void count_up(TfoScope *s, TfoOutputs n, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_range(s, tfo_i64(s, 0), n.data[0], tfo_i64(s, 1))));
}

static void an_empty_tensor_is_an_error_with_snappy_alone(void **state) {
  TfoScope *s = *state;
  TfoData *input = tfo_data_map(s, tfo_data_range(s, 0, 3, 1), count_up, NULL);
  TfoData *snappy = tfo_data_snapshot(s, input, scratch_path("hollow"), .compression = "SNAPPY");
  TfoData *gzip = tfo_data_snapshot(s, input, scratch_path("hollow"), .compression = "GZIP");
  assert_fails(try_pass(s, snappy), TFO_INVALID_ARGUMENT, "component 0 is empty");
  assert_pass(s, tfo_data_unbatch(s, tfo_data_repeat(s, gzip, 2)), "int64[6] [0, 0, 1, 0, 0, 1]");
}

static void densify(TfoScope *s, TfoOutputs row, void *user) {
  (void)user;
  TfoSparse sparse = tfo_sparse_deserialize(s, row.data[0], TFO_INT64);
  tfo_function_return(s, TFO_OUTPUTS(tfo_sparse_densify(s, sparse)));
}

static void sparse_elements_are_kept_in_either_form(void **state) {
  TfoScope *s = *state;
  TfoOutput dense = tfo_constant(s, TFO_INT64, TFO_SHAPE(2, 2), (int64_t[]){0, 0, 7, 0});
  for (int i = 0; i < 6; i++) {
    TfoOutput rows = tfo_sparse_serialize_rows(s, tfo_sparse_from_dense(s, dense),
                                               i < 3 ? TFO_STRING : TFO_VARIANT);
    TfoData *kept =
        tfo_data_snapshot(s, tfo_data_slices(s, TFO_OUTPUTS(rows)), scratch_path("sparse%d", i),
                          .compression = compressions[i % 3]);
    assert_pass(s, tfo_data_map(s, tfo_data_repeat(s, kept, 2), densify, NULL),
                "int64[4,2] [[0, 0], [7, 0], [0, 0], [7, 0]]");
    assert_counts(kept, 1, 1, 0, 0);
  }
}

static size_t peak_heap(TfoScope *s, const TfoData *data, int64_t count) {
  TfoDataIterator *iterator = tfo_data_iterator(s, data);
  assert_ok(tfo_data_start(iterator, NULL, TFO_NO_FEEDS));
  size_t peak = 0;
  for (bool more = true; more; count -= more) {
    TfoTensor *value;
    assert_ok(tfo_data_next(iterator, NULL, &value, &more));
    tfo_tensor_free(value);
    size_t used = count % 25 ? 0 : heap_in_use();
    if (used > peak) peak = used;
  }
  assert_int_equal(count, 0);
  return peak;
}

static void memory_stays_flat_at_ten_times_the_data(void **state) {
  size_t peaks[2][2];
  for (int i = 0; i < 2; i++) {
    TfoScope *s = tfo_scope_sub(*state, "size");
    int64_t count = i ? 1000 : 100;
    TfoOutput row = tfo_fill(s, tfo_i32s(s, TFO_INTS(2500)), tfo_f32(s, 1));
    TfoData *rows = tfo_data_repeat(s, tfo_data_tensors(s, TFO_OUTPUTS(row)), count);
    TfoData *kept = tfo_data_snapshot(s, rows, scratch_path("flat%d", i));
    kept = tfo_data_prefetch(s, kept, 1);
    for (int pass = 0; pass < 2; pass++) peaks[i][pass] = peak_heap(s, kept, count);
    tfo_scope_free(s);
  }
  /* Holding the further elements would take 9 MB. */
  for (int pass = 0; pass < 2; pass++) assert_true(peaks[1][pass] < peaks[0][pass] + 1000000);
}

/* File times are coarse, so a second edit at once could leave the stamp as it is. */
static void a_source_that_has_just_changed_gets_no_stamp(void **state) {
  (void)state;
  const char *source = scratch_path("fresh.txt");
  Job job = job_new(scratch_path("fresh"), 5, .sources = TFO_STRINGS(source), .mode = "write");
  /* A pass that a busy machine delays shows nothing, and is tried again. */
  for (time_t written = 0; time(NULL) > written + 1;) {
    written = time(NULL);
    write_file(source, "a", 1);
    assert_int_equal(job_edition(&job, 1, 5), 1);
  }
  char text[2048] = "";
  FILE *manifest = fopen(scratch_path("fresh/custom-n/manifest.json"), "r");
  assert_true(fread(text, 1, sizeof text - 1, manifest) > 0);
  fclose(manifest);
  assert_non_null(strstr(text, "fresh.txt"));
  assert_null(strstr(strstr(text, "\"sources\""), "\"stamp\""));
  job_free(&job);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_first_pass_writes_and_the_second_reads),
      both_modes_test(a_repeat_writes_once_and_then_reads),
      graph_test(without_a_name_the_steps_tell_snapshots_apart),
      both_modes_test(without_a_name_functions_and_their_captures_count),
      graph_test(without_a_name_a_constant_in_a_callback_counts),
      cmocka_unit_test(without_a_name_fed_values_count),
      cmocka_unit_test(a_snapshot_can_feed_another),
      cmocka_unit_test(an_empty_dataset_is_kept_too),
      cmocka_unit_test(passthrough_leaves_the_disk_alone),
      cmocka_unit_test(rewriting_a_name_replaces_it_whole),
      cmocka_unit_test(a_reader_keeps_its_snapshot_while_that_is_replaced),
      cmocka_unit_test(a_pass_that_stops_early_keeps_nothing_and_blocks_nobody),
      cmocka_unit_test(threads_and_shuffled_shards_lose_no_element),
      cmocka_unit_test(path_prefixes_choose_where_to_look_and_where_to_write),
      graph_test(paths_and_names_may_hold_any_bytes),
      both_modes_test(an_edited_source_makes_it_stale),
      cmocka_unit_test(a_source_that_has_long_been_unchanged_is_known_by_its_stamp),
      graph_test(sources_cover_names_that_a_callback_computes),
      graph_test(an_error_in_the_input_keeps_nothing_even_if_reading_goes_on),
      graph_test(an_empty_tensor_is_an_error_with_snappy_alone),
      graph_test(sparse_elements_are_kept_in_either_form),
      eager_test(memory_stays_flat_at_ten_times_the_data),
      cmocka_unit_test(a_source_that_has_just_changed_gets_no_stamp),
  };
  jobs_start_quickly = true;
  return cmocka_run_group_tests(tests, NULL, NULL);
}
