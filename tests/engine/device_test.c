/* Ops that tfops adds by itself, in a process that sees only the second of two GPUs. */
#include "support/support.h"

static int load_mock(void **state) {
  (void)state;
  assert_ok(tfo_library_load_device(MOCK_GPU));
  return 0;
}

/* The config sets visible_device_list to "1", in gpu_options and in pluggable_device_options. */
static TfoSession *open_session(TfoScope *s) {
  static const uint8_t config[] = {0x32, 3, 0x2a, 1, '1', 0x92, 1, 3, 0x2a, 1, '1'};
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.config = (TfoBytes){config, sizeof config};
  TfoSession *session = NULL;
  assert_ok(tfo_session_new(s, &options, &session));
  assert_int_equal(tfo_session_devices(session).count, 2);
  return session;
}

static TfoTensor *fetch(TfoSession *session, TfoOutput output) {
  TfoTensor *value = NULL;
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(output), TFO_NO_OPS, &value));
  return value;
}

static void a_string_constant_stays_on_the_cpu_of_its_task(void **state) {
  TfoScope *s = *state, *gpu = tfo_scope_with_device(s, "/gpu:0");
  TfoOutput text = tfo_str(gpu, "a"), number = tfo_f32(gpu, 1);
  TfoOutput beside = tfo_str(tfo_scope_with_colocation(s, number.op), "b");
  assert_string_equal(tfo_op_device(number.op), "/gpu:0");
  TfoSession *session = open_session(s);
  assert_tensor(fetch(session, text), "string[] \"a\"");
  assert_tensor(fetch(session, beside), "string[] \"b\"");
  assert_tensor(fetch(session, number), "float[] 1");
  tfo_session_free(session);
  text = tfo_str(tfo_scope_with_device(s, "/job:a/device:GPU:1/task:2"), "c");
  assert_string_equal(tfo_op_device(text.op), "/job:a/task:2/device:CPU:0");
}

static void a_variable_on_a_gpu_is_initialised_saved_and_exported(void **state) {
  TfoScope *s = *state, *gpu = tfo_scope_with_device(s, "/device:GPU:0");
  TfoOutput w = tfo_var_new(gpu, "w", TFO_FLOAT, TFO_SHAPE(1, 1), TFO_ORTHOGONAL, .scale = 3);
  TfoOutput y = tfo_square(s, tfo_var_read(gpu, w));
  TfoSession *session = open_session(s);
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_checkpoint_save(s, session, scratch_path("saved"), NULL));
  assert_ok(tfo_checkpoint_restore(s, session, scratch_path("saved"), NULL));
  assert_tensor(fetch(session, y), "float[1,1] [[9]]");
  assert_ok(tfo_model_export(session, scratch_path("model"),
                             TFO_SIGNATURES({"serving_default", TFO_NO_PORTS, TFO_PORTS({"y", y})}),
                             NULL));
  tfo_session_free(session);
}

static void a_pipeline_in_the_scope_of_a_gpu_is_read(void **state) {
  TfoScope *s = tfo_scope_with_device(*state, "/device:GPU:0");
  write_file(scratch_path("lines"), "a\na\n", 4);
  TfoData *data = tfo_data_lines(s, tfo_str(s, scratch_path("lines")));
  data =
      tfo_data_zip(s, tfo_data_shuffle(s, tfo_data_cache(s, data), 2), tfo_data_range(s, 0, 2, 1));
  TfoDataIterator *iterator =
      tfo_data_iterator(s, tfo_data_prefetch(s, tfo_data_batch(s, data, 2), 1));
  TfoSession *session = open_session(s);
  TfoTensor *values[2];
  bool more = false;
  assert_ok(tfo_data_start(iterator, session, TFO_NO_FEEDS));
  assert_ok(tfo_data_next(iterator, session, values, &more));
  assert_tensor(values[0], "string[2] [\"a\", \"a\"]");
  assert_tensor(values[1], "int64[2] [0, 1]");
  tfo_session_free(session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_string_constant_stays_on_the_cpu_of_its_task),
      graph_test(a_variable_on_a_gpu_is_initialised_saved_and_exported),
      graph_test(a_pipeline_in_the_scope_of_a_gpu_is_read),
  };
  return cmocka_run_group_tests(tests, load_mock, NULL);
}
