#include <dirent.h>
#include <stdalign.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

static TfoSession *open_session(TfoScope *s, const TfoSessionOptions *options) {
  TfoSession *session = NULL;
  assert_ok(tfo_session_new(s, options, &session));
  return session;
}

static TfoTensor *fetch(TfoSession *session, TfoFeeds feeds, TfoOutput output) {
  TfoTensor *result = NULL;
  assert_ok(tfo_session_run(session, feeds, TFO_OUTPUTS(output), TFO_NO_OPS, &result));
  return result;
}

static TfoError *try_run(TfoSession *session, TfoFeeds feeds, TfoOutput output) {
  TfoTensor *result = (TfoTensor *)session;
  TfoError *error = tfo_session_run(session, feeds, TFO_OUTPUTS(output), TFO_NO_OPS, &result);
  if (error) assert_null(result);
  tfo_tensor_free(result);
  return error;
}

static void feeds_and_fetches_are_checked(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1, 2), .name = "x");
  TfoOutput flag = tfo_placeholder(s, TFO_BOOL, .name = "flag");
  TfoOutput stranger = tfo_placeholder(other, TFO_FLOAT, .name = "x");
  TfoOutput range = tfo_range_dataset(s, tfo_i64(s, 0), tfo_i64(s, 3), tfo_i64(s, 1),
                                      TFO_DTYPES(TFO_INT64), TFO_SHAPES(TFO_SCALAR));
  TfoTensor *wide = NULL, *whole = NULL, *two = NULL;
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(1, 3), &wide));
  assert_ok(tfo_tensor_zeros(TFO_INT32, TFO_SHAPE(1, 2), &whole));
  assert_ok(tfo_tensor_wrap(TFO_BOOL, TFO_SCALAR, (uint8_t[]){2}, 1, &two));
  const struct {
    TfoFeeds feeds;
    TfoOutput fetch;
    const char *text;
  } cases[] = {
      {TFO_FEEDS({x, wide}), x, "'x' takes float[?,2], but was fed float[1,3]"},
      {TFO_FEEDS({x, whole}), x, "'x' takes float[?,2], but was fed int32[1,2]"},
      {TFO_FEEDS({x, NULL}), x, "the tensor fed to 'x' is NULL"},
      {TFO_FEEDS({flag, two}), flag, "'flag': bool element 0 is 2"},
      {TFO_FEEDS({stranger, wide}), x, "feed 0 belongs to another graph"},
      {TFO_FEEDS({{NULL, 0}, wide}), x, "feed 0 is a failed value"},
      {TFO_NO_FEEDS, x, "must feed a value for placeholder tensor 'x'"},
      {TFO_NO_FEEDS, stranger, "fetch 0 belongs to another graph"},
      {TFO_NO_FEEDS, {x.op, 1}, "fetch 0 has an index"},
      {TFO_NO_FEEDS, {NULL, 0}, "fetch 0 is a failed value"},
      {TFO_NO_FEEDS, range, "read it with an iterator"},
  };
  TfoSession *session = open_session(s, NULL);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_fails(try_run(session, cases[i].feeds, cases[i].fetch), TFO_INVALID_ARGUMENT,
                 cases[i].text);
  assert_fails(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(NULL), NULL),
               TFO_INVALID_ARGUMENT, "target 0 is NULL");
  assert_fails(try_run(session, TFO_NO_FEEDS, tfo_logical_not(s, x)), TFO_INVALID_ARGUMENT,
               "LogicalNot: input 'x' is float");
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "LogicalNot");
  assert_tensor(fetch(session, TFO_NO_FEEDS, tfo_i32(s, 4)), "int32[] 4");
  tfo_session_free(session);
  tfo_tensor_free(wide);
  tfo_tensor_free(whole);
  tfo_tensor_free(two);
  tfo_scope_free(other);
}

static void writing_to_tensors_changes_nothing_in_the_session(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT), constant = tfo_f32s(s, TFO_FLOATS(1, 2));
  TfoOutput variable = tfo_var_handle_op(s, TFO_FLOAT, TFO_SHAPE(2), .shared_name = "v");
  TfoOp *assign = tfo_assign_variable_op(s, variable, x);
  TfoOutput read = tfo_read_variable_op(s, variable, TFO_FLOAT);
  TfoSession *session = open_session(s, NULL);

  assert_fails(try_run(session, TFO_NO_FEEDS, read), TFO_FAILED_PRECONDITION,
               "variable 'v' has no value: call tfo_var_initialize");
  TfoTensor *fetched = fetch(session, TFO_NO_FEEDS, constant);
  float *cells = tfo_tensor_mutable_data(fetched);
  cells[0] = 7;
  assert_tensor(fetch(session, TFO_NO_FEEDS, constant), "float[2] [1, 2]");
  assert_ok(
      tfo_session_run(session, TFO_FEEDS({x, fetched}), TFO_NO_OUTPUTS, TFO_OPS(assign), NULL));
  cells[1] = 8;
  assert_tensor(fetch(session, TFO_NO_FEEDS, read), "float[2] [7, 2]");
  tfo_tensor_free(fetched);

  alignas(64) float memory[3] = {0};
  for (int offset = 0; offset < 2; offset++) {
    TfoTensor *wrapped = NULL;
    assert_ok(tfo_tensor_wrap(TFO_FLOAT, TFO_SHAPE(2), memory + offset, 8, &wrapped));
    memory[offset] = 3, memory[offset + 1] = 4;
    TfoTensor *echo = fetch(session, TFO_FEEDS({x, wrapped}), tfo_identity(s, x));
    assert_ok(
        tfo_session_run(session, TFO_FEEDS({x, wrapped}), TFO_NO_OUTPUTS, TFO_OPS(assign), NULL));
    memory[offset] = -1;
    assert_tensor(echo, "float[2] [3, 4]");
    assert_tensor(fetch(session, TFO_NO_FEEDS, read), "float[2] [3, 4]");
    tfo_tensor_free(wrapped);
  }
  tfo_session_free(session);
}

static void a_fetched_reference_keeps_its_value(void **state) {
  TfoScope *s = *state;
  TfoOutput variable = tfo_variable_v2(s, TFO_SCALAR, TFO_FLOAT), one = tfo_f32(s, 1);
  TfoSession *session = open_session(s, NULL);
  TfoTensor *before = fetch(session, TFO_NO_FEEDS, tfo_assign(s, variable, one));
  assert_tensor(fetch(session, TFO_NO_FEEDS, tfo_assign_add(s, variable, one)), "float[] 2");
  assert_tensor(before, "float[] 1");
  tfo_session_free(session);
}

static void an_op_that_cannot_be_placed_stops_only_what_needs_it(void **state) {
  TfoScope *s = *state;
  TfoOutput good = tfo_neg(s, tfo_f32(s, 1));
  TfoSession *early = open_session(s, NULL);
  TfoOutput misplaced = tfo_neg(tfo_scope_with_device(s, "/device:TPU:7"), good, .name = "far");
  TfoOutput no_kernel = tfo_infeed_dequeue(s, TFO_FLOAT, TFO_SCALAR);
  TfoSession *late = open_session(s, NULL);
  assert_fails(try_run(early, TFO_NO_FEEDS, misplaced), TFO_INVALID_ARGUMENT, "a new session");
  assert_tensor(fetch(early, TFO_NO_FEEDS, good), "float[] -1");
  assert_fails(try_run(late, TFO_NO_FEEDS, misplaced), TFO_INVALID_ARGUMENT, "far");
  assert_fails(try_run(late, TFO_NO_FEEDS, no_kernel), TFO_INVALID_ARGUMENT, "InfeedDequeue");
  assert_tensor(fetch(late, TFO_NO_FEEDS, tfo_neg(s, good)), "float[] 1");
  tfo_session_free(early);
  tfo_session_free(late);
}

static int thread_count(void) {
  DIR *tasks = opendir("/proc/self/task");
  int count = 0;
  while (readdir(tasks)) count++;
  closedir(tasks);
  return count;
}

static void each_session_gets_the_threads_that_it_asks_for(void **state) {
  TfoScope *s = *state;
  assert_value(s, tfo_f32(s, 1), "float[] 1"); /* starts the shared pools */
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.inter_op_threads = 20;
  options.intra_op_threads = 30;
  int before = thread_count();
  TfoSession *session = open_session(s, &options);
  int added = thread_count() - before;
  assert_true(added >= 45 && added <= 55);
  tfo_session_free(session);
}

static void bad_options_are_refused(void **state) {
  TfoScope *s = *state;
  TfoSession *session = NULL;
  assert_fails(tfo_session_new(s, &(TfoSessionOptions){0}, &session), TFO_INVALID_ARGUMENT,
               "uninitialised");
  TfoSessionOptions defaults = TFO_SESSION_DEFAULTS,
                    cases[] = {defaults, defaults, defaults, defaults};
  cases[0].intra_op_threads = -3;
  cases[1].timeout_ms = -1;
  cases[2].config = (TfoBytes){"\xff", 1};
  cases[3].config = (TfoBytes){"\x10\xfd\xff\xff\xff\xff\xff\xff\xff\xff\x01", 11};
  const char *texts[] = {"intra_op_threads is -3", "timeout_ms is -1", "not a serialized",
                         "intra_op_parallelism_threads is -3"};
  for (int i = 0; i < 4; i++)
    assert_fails(tfo_session_new(s, &cases[i], &session), TFO_INVALID_ARGUMENT, texts[i]);
  defaults.target = "nowhere";
  assert_fails(tfo_session_new(s, &defaults, &session), TFO_NOT_FOUND, "nowhere");
  assert_null(session);
}

static bool trace_mentions(TfoSession *session, TfoFeeds feeds, TfoOutput y, const char *text) {
  TfoBytes metadata;
  TfoRunOptions options = TFO_RUN_DEFAULTS;
  options.trace = true;
  options.metadata = &metadata;
  TfoTensor *result = NULL;
  assert_ok(tfo_session_run_with(session, feeds, TFO_OUTPUTS(y), TFO_NO_OPS, &options, &result));
  bool found = memmem(metadata.data, metadata.size, text, strlen(text)) != NULL;
  tfo_bytes_free(&metadata);
  tfo_tensor_free(result);
  return found;
}

static void typed_options_and_raw_config_hold_together(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(4));
  TfoOutput y = x;
  for (int i = 0; i < 4; i++) y = tfo_sin(s, tfo_add_v2(s, y, x));
  TfoOutput moved = tfo_neg(tfo_scope_with_device(s, "/gpu:7"), tfo_f32(s, 1));
  TfoTensor *zeros = NULL;
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(4), &zeros));
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.soft_placement = options.gpu_memory_growth = true;
  options.config = (TfoBytes){
      "\x0a\x07\x0a\x03"
      "CPU\x10\x02",
      9}; /* device_count {CPU: 2} */
  for (int xla = 0; xla < 2; xla++) {
    options.xla = xla;
    TfoSession *session = open_session(s, &options);
    TfoDevices devices = tfo_session_devices(session);
    assert_true(devices.count >= 2);
    assert_string_equal(devices.data[1].name, "/job:localhost/replica:0/task:0/device:CPU:1");
    assert_string_equal(devices.data[1].type, "CPU");
    assert_int_equal(trace_mentions(session, TFO_FEEDS({x, zeros}), y, "_XlaRun"), xla);
    assert_tensor(fetch(session, TFO_NO_FEEDS, moved), "float[] -1");
    tfo_session_free(session);
  }
  tfo_tensor_free(zeros);
}

static void a_deadline_ends_a_blocked_run(void **state) {
  TfoScope *s = *state;
  TfoOutput queue = tfo_fifo_queue_v2(s, TFO_DTYPES(TFO_FLOAT));
  TfoOutput never = tfo_at(tfo_queue_dequeue_v2(s, queue, TFO_DTYPES(TFO_FLOAT)), 0);
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.timeout_ms = 20;
  TfoSession *session = open_session(s, &options);
  assert_fails(try_run(session, TFO_NO_FEEDS, never), TFO_DEADLINE_EXCEEDED, "");
  tfo_session_free(session);
  session = open_session(s, NULL);
  TfoRunOptions run = TFO_RUN_DEFAULTS;
  run.timeout_ms = 20;
  assert_fails(
      tfo_session_run_with(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(never.op), &run, NULL),
      TFO_DEADLINE_EXCEEDED, "");
  tfo_session_free(session);
}

static void a_forked_child_gets_an_error_and_does_not_hang(void **state) {
  TfoScope *s = *state;
  TfoOutput y = tfo_neg(s, tfo_f32(s, 1));
  TfoSession *session = open_session(s, NULL), *another = NULL;
  assert_tensor(fetch(session, TFO_NO_FEEDS, y), "float[] -1");
  pid_t child = fork();
  if (child == 0) {
    alarm(60);
    bool refused = tfo_error_code(try_run(session, TFO_NO_FEEDS, y)) == TFO_FAILED_PRECONDITION &&
                   tfo_error_code(tfo_session_new(s, NULL, &another)) == TFO_FAILED_PRECONDITION;
    tfo_session_free(session);
    _exit(!refused);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
  tfo_session_free(session);
}

static void a_resource_handle_cannot_be_fed(void **state) {
  TfoScope *s = *state;
  TfoOutput handle = tfo_placeholder(s, TFO_RESOURCE, .name = "handle");
  TfoSession *session = NULL;
  TfoCall *call = NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_fails(tfo_call_new(session, TFO_OUTPUTS(handle), TFO_NO_OUTPUTS, TFO_NO_OPS, &call),
               TFO_INVALID_ARGUMENT, "'handle' is a resource handle, which cannot be fed");
  tfo_session_free(session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(feeds_and_fetches_are_checked),
      graph_test(writing_to_tensors_changes_nothing_in_the_session),
      graph_test(a_fetched_reference_keeps_its_value),
      graph_test(an_op_that_cannot_be_placed_stops_only_what_needs_it),
      graph_test(each_session_gets_the_threads_that_it_asks_for),
      graph_test(a_resource_handle_cannot_be_fed),
      graph_test(bad_options_are_refused),
      graph_test(typed_options_and_raw_config_hold_together),
      graph_test(a_deadline_ends_a_blocked_run),
      graph_test(a_forked_child_gets_an_error_and_does_not_hang),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
