/* The values that the plain builders, and the step, refuse when they are called. */
#include "support/support.h"

static const struct {
  const char *text;
  TfoAttr attr;
} refused[] = {
    {"'num_reader_threads' is 0", {"num_reader_threads", TFO_ATTR_INT, .i = 0}},
    {"'num_reader_threads' is -2", {"num_reader_threads", TFO_ATTR_INT, .i = -2}},
    {"'num_writer_threads' is 0", {"num_writer_threads", TFO_ATTR_INT, .i = 0}},
    {"'num_writer_threads' is -2", {"num_writer_threads", TFO_ATTR_INT, .i = -2}},
    {"from 1 to 4096", {"num_writer_threads", TFO_ATTR_INT, .i = 1 << 30}},
    {"'reader_buffer_size' is 0", {"reader_buffer_size", TFO_ATTR_INT, .i = 0}},
    {"'writer_buffer_size' is 0", {"writer_buffer_size", TFO_ATTR_INT, .i = 0}},
    {"'shard_size_bytes' is -5", {"shard_size_bytes", TFO_ATTR_INT, .i = -5}},
    {"expiry_seconds' is 0", {"pending_snapshot_expiry_seconds", TFO_ATTR_INT, .i = 0}},
    {"'compression' is \"ZLIB\"", {"compression", TFO_ATTR_STRING, .string = "ZLIB"}},
    {"'compression' is \"gzip\"", {"compression", TFO_ATTR_STRING, .string = "gzip"}},
    {"'mode' is \"append\"", {"mode", TFO_ATTR_STRING, .string = "append"}},
    {"'writer_path_prefix' must be empty", {"writer_path_prefix", TFO_ATTR_STRING, .string = "x"}},
    {"'snapshot_name' is \"a/b\"", {"snapshot_name", TFO_ATTR_STRING, .string = "a/b"}},
    {"'snapshot_name' has one of", {"snapshot_name", TFO_ATTR_STRING, .string = "a[1]"}},
};

static TfoOutput bare(TfoScope *s, TfoOutput path) {
  TfoData *in = tfo_data_range(s, 0, 3, 1);
  return tfo_snapshot_dataset(s, tfo_data_handle(in), path, tfo_data_dtypes(in),
                              tfo_data_shapes(in), .num_reader_threads = -1,
                              .reader_buffer_size = -1, .num_writer_threads = -1,
                              .writer_buffer_size = -1);
}

static void attrs_that_hang_crash_or_fail_late_are_refused(void **state) {
  TfoScope *s = *state;
  TfoData *in = tfo_data_range(s, 0, 3, 1);
  TfoOutput path = tfo_str(s, scratch_path("bare"));
  for (size_t i = 0; i < sizeof refused / sizeof refused[0]; i++) {
    assert_null(tfo_op_build(
        s, "SnapshotDataset", TFO_OUTPUT_LISTS(TFO_OUTPUTS(tfo_data_handle(in)), TFO_OUTPUTS(path)),
        .attrs = TFO_ATTRS({"output_types", TFO_ATTR_DTYPES, .dtypes = tfo_data_dtypes(in)},
                           {"output_shapes", TFO_ATTR_SHAPES, .shapes = tfo_data_shapes(in)},
                           refused[i].attr)));
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, refused[i].text);
  }
  tfo_snapshot_dataset(s, tfo_data_handle(in), path, TFO_DTYPES(TFO_FLOAT), tfo_data_shapes(in));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "output_types");
  assert_non_null(bare(s, path).op);
}

static void an_empty_path_or_a_pattern_is_refused(void **state) {
  TfoScope *s = *state;
  bare(s, tfo_str(s, ""));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'path' is empty");
  bare(s, tfo_str(s, scratch_path("run[1]")));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'path' has a '['");
}

static void a_path_that_is_fed_is_checked_when_it_comes(void **state) {
  TfoScope *s = *state;
  TfoOutput path = tfo_placeholder(s, TFO_STRING, .shape = TFO_SCALAR);
  TfoDataIterator *iterator = tfo_data_iterator(s, tfo_data_adopt(s, bare(s, path), TFO_NO_SPECS));
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  const char *paths[] = {"", scratch_path("a*"), scratch_path("caf\xe9")};
  for (int i = 0; i < 3; i++) {
    TfoTensor *value;
    assert_ok(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &paths[i], &value));
    assert_fails(tfo_data_start(iterator, session, TFO_FEEDS({path, value})),
                 i < 2 ? TFO_INVALID_ARGUMENT : TFO_OK, i < 2 ? "the path is empty, or" : "");
    tfo_tensor_free(value);
  }
  tfo_session_free(session);
}

static void give_back(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, args);
}

static TfoOutput bare_v2(TfoScope *s, const char *path, TfoDType shard, const char *compression) {
  TfoData *in = tfo_data_range(s, 0, 3, 1);
  TfoFunction *reader = tfo_function(s, "r", TFO_SPECS({TFO_VARIANT, TFO_SCALAR}), give_back, NULL);
  TfoFunction *sharder = tfo_function(s, "s", TFO_SPECS({shard, TFO_SCALAR}), give_back, NULL);
  return tfo_snapshot_dataset_v2(s, tfo_data_handle(in), tfo_str(s, path), TFO_NO_OUTPUTS,
                                 TFO_NO_OUTPUTS, tfo_data_dtypes(in), tfo_data_shapes(in), reader,
                                 sharder, .compression = compression);
}

static void version_2_has_its_own_rules(void **state) {
  TfoScope *s = *state;
  bare_v2(s, scratch_path("v2"), TFO_INT64, "BROTLI");
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'compression' is \"BROTLI\"");
  bare_v2(s, "", TFO_INT64, "AUTO");
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'path' is empty");
  bare_v2(s, scratch_path("v2"), TFO_FLOAT, "AUTO");
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "shard_func");
  assert_non_null(bare_v2(s, scratch_path("v2"), TFO_INT64, "AUTO").op);
}

static void the_step_refuses_the_same(void **state) {
  TfoScope *s = *state;
  TfoData *in = tfo_data_range(s, 0, 3, 1);
  const char *path = scratch_path("step");
  tfo_data_snapshot(s, in, path, .num_writer_threads = 0);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'num_writer_threads' is 0");
  tfo_data_snapshot(s, in, path, .reader_buffer_size = 0);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'reader_buffer_size' is 0");
  tfo_data_snapshot(s, in, path, .mode = "Read");
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'mode' is \"Read\"");
  tfo_data_snapshot(s, in, path, .snapshot_name = "../up");
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "no slash");
  tfo_data_snapshot(s, in, "");
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the path is empty");
  tfo_data_snapshot(s, in, "ram://cache");
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "not a local folder");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(attrs_that_hang_crash_or_fail_late_are_refused),
      both_modes_test(an_empty_path_or_a_pattern_is_refused),
      graph_test(a_path_that_is_fed_is_checked_when_it_comes),
      graph_test(version_2_has_its_own_rules),
      graph_test(the_step_refuses_the_same),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
