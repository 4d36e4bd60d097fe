/* Every public call of snapshot.h, with arguments drawn from good and bad ones. */
#include "support/support.h"

static uint64_t seed = 1;
#define PICK(array) (array)[next_random(&seed) % (sizeof(array) / sizeof((array)[0]))]

/* Mostly the default, so that calls get past the first check. */
static int64_t number(void) {
  static const int64_t odd[] = {INT64_MIN, -2, 0, 1, 7, INT64_MAX};
  return next_random(&seed) % 6 ? -1 : PICK(odd);
}

static const char *text(void) {
  static const char *const odd[] = {"", "GZIP", "read", "a/b", "\xff", "%s%n"};
  return next_random(&seed) % 6 ? NULL : PICK(odd);
}

static void bad_arguments_are_errors(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  TfoData *own = tfo_data_range(s, 0, 3, 1), *foreign = tfo_data_range(other, 0, 3, 1);
  TfoScope *scopes[] = {s, s, s, s, s, NULL};
  const TfoData *inputs[] = {own, own, own, own, foreign, NULL};
  const char *folder = scratch_path("m"), *paths[] = {folder, folder, folder, folder, "", NULL};
  TfoStrings lists[] = {{0}, {0}, {0}, TFO_STRINGS("*"), TFO_STRINGS(NULL), {NULL, 2}};
  int counts[] = {16, 16, 16, 16, 16, 16, 0, -1, 17}, built = 0;
  for (int i = 0; i < 300; i++) {
    TfoDataSnapshotOptions options = {.field_count = PICK(counts), .sources = PICK(lists)};
    const char **texts[] = {&options.snapshot_name, &options.mode, &options.compression,
                            &options.reader_path_prefix, &options.writer_path_prefix};
    int64_t *numbers[] = {&options.shard_size_bytes,   &options.pending_snapshot_expiry_seconds,
                          &options.num_reader_threads, &options.reader_buffer_size,
                          &options.num_writer_threads, &options.writer_buffer_size};
    for (size_t k = 0; k < 5; k++) *texts[k] = text();
    for (size_t k = 0; k < 6; k++) *numbers[k] = number();
    TfoScope *scope = PICK(scopes);
    const TfoData *input = PICK(inputs);
    TfoData *data = tfo_data_snapshot_with(scope, input, PICK(paths), i % 9 ? &options : NULL);
    TfoError *error = tfo_scope_take_error(s);
    assert_true(data ? !error && input == own : error || !scope);
    tfo_error_free(error);
    built += data != NULL;
    assert_int_equal(tfo_data_snapshot_count(data, TFO_SNAPSHOT_READ), data ? 0 : -1);
    assert_int_equal(tfo_data_snapshot_count(data, (TfoSnapshotEvent)-1), -1);
    assert_int_equal(tfo_data_snapshot_count(data, (TfoSnapshotEvent)4), -1);
    assert_int_equal(tfo_data_snapshot_count(input, TFO_SNAPSHOT_READ), -1);
    assert_null(tfo_data_snapshot_miss(data));
    assert_null(tfo_data_snapshot_miss(input));
  }
  assert_int_in_range(built, 5, 150);
  tfo_scope_free(other);
}

int main(void) {
  const struct CMUnitTest tests[] = {both_modes_test(bad_arguments_are_errors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
