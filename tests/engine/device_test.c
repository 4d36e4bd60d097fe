/* A process that sees only the second of two GPUs, and a quarter of its 64 MiB: the options that
 * say so, and the ops that tfops adds by itself. */
#include <math.h>

#include "support/support.h"

static int load_mock(void **state) {
  (void)state;
  assert_ok(tfo_library_load_device(MOCK_GPU));
  return 0;
}

static TfoSessionOptions gpu_options(const char *visible, double fraction) {
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.visible_gpus = visible;
  options.gpu_memory_fraction = fraction;
  return options;
}

static TfoSession *open_session(TfoScope *s) {
  TfoSessionOptions options = gpu_options("1", 0.25);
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
  /* An engine that has CUDA's kernels would put one of them on the mock. */
  TfoOutput y = tfo_square(tfo_scope_with_device(s, "/cpu:0"), tfo_var_read(gpu, w));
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

static TfoError *try_session(TfoScope *s, const char *visible, double fraction, size_t devices) {
  TfoSessionOptions options = gpu_options(visible, fraction);
  TfoSession *session;
  TfoError *error = tfo_session_new(s, &options, &session);
  assert_int_equal(tfo_session_devices(session).count, devices);
  tfo_session_free(session);
  return error;
}

static void the_cap_holds_for_the_process(void **state) {
  TfoScope *s = *state;
  TfoSession *session = open_session(s);
  assert_int_equal(tfo_session_devices(session).data[1].memory_bytes, 16 << 20);
  tfo_session_free(session);
  assert_ok(try_session(s, "1", 0, 2));
  assert_ok(try_session(s, "1", 0.5, 2));
  assert_ok(try_session(s, "", 0.125, 1));
  assert_fails(try_session(s, "1", 0.125, 0), TFO_FAILED_PRECONDITION, "set the GPUs up with 0.25");
  TfoSessionOptions options = gpu_options("1", 0.125);
  TfoScope *eager = tfo_eager_new(&options);
  assert_scope_fails(eager, TFO_FAILED_PRECONDITION, "set the GPUs up with 0.25");
  tfo_scope_free(eager);
}

static void gpus_that_cannot_be_had_are_refused(void **state) {
  TfoScope *s = *state;
  tfo_session_free(open_session(s));
  assert_fails(try_session(s, "0", 0, 0), TFO_ALREADY_EXISTS, "the same visible_gpus");
  assert_fails(try_session(s, NULL, 0, 0), TFO_ALREADY_EXISTS, "the same visible_gpus");
  assert_fails(try_session(s, "1,2", 0, 0), TFO_INVALID_ARGUMENT, "'2'");
  const char *const lists[] = {"1,", ",1", "-1", "GPU:1", "0;1", "0 1", " "};
  for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
    assert_fails(try_session(s, lists[i], 0, 0), TFO_INVALID_ARGUMENT, "numbers with commas");
  const double fractions[] = {-0.5, 1.5, 4096, NAN};
  for (size_t i = 0; i < sizeof fractions / sizeof *fractions; i++)
    assert_fails(try_session(s, "1", fractions[i], 0), TFO_INVALID_ARGUMENT, "from 0 to 1");
}

static void a_frozen_model_keeps_to_the_chosen_gpu(void **state) {
  (void)state;
  TfoSessionOptions session = gpu_options("1", 0.25);
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.session = &session;
  options.frozen = true;
  TfoModel *model;
  TfoTensor *x, *y;
  assert_ok(tfo_model_load(SOURCE_DIR "/tests/stored/model-v1", &options, &model));
  assert_ok(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(1, 2), (float[]){1, 10}, &x));
  assert_ok(tfo_model_call(model, NULL, TFO_ARGUMENTS({"x", x}), TFO_STRINGS("y"), &y));
  assert_tensor(y, "float[1,2] [[31.5, 41.5]]");
  tfo_tensor_free(x);
  tfo_model_free(model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(the_cap_holds_for_the_process),
      graph_test(gpus_that_cannot_be_had_are_refused),
      cmocka_unit_test(a_frozen_model_keeps_to_the_chosen_gpu),
      graph_test(a_string_constant_stays_on_the_cpu_of_its_task),
      graph_test(a_variable_on_a_gpu_is_initialised_saved_and_exported),
      graph_test(a_pipeline_in_the_scope_of_a_gpu_is_read),
  };
  return cmocka_run_group_tests(tests, load_mock, NULL);
}
