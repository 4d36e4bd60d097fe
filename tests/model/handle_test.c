#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "frozen_pair.h"

/* y = x times a variable. */
static const char *export_scaler(TfoScope *s, float factor, TfoOutput x, TfoPorts more_inputs,
                                 const char *signature, const char *output) {
  static int serial;
  char name[16];
  snprintf(name, sizeof name, "factor%d", serial++);
  TfoOutput read = tfo_var_read(s, tfo_var_from(s, name, tfo_f32(s, factor)));
  TfoOutput y = tfo_mul(s, tfo_cast(s, x, TFO_FLOAT), read);
  TfoPort inputs[] = {{"x", x}, more_inputs.count ? more_inputs.data[0] : (TfoPort){0}};
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  TfoSignature only = {signature, {inputs, 1 + more_inputs.count}, TFO_PORTS({output, y})};
  assert_ok(tfo_model_export(session, scratch_path("%s", name), (TfoSignatures){&only, 1}, NULL));
  tfo_session_free(session);
  return scratch_path("%s", name);
}

static TfoOutput vector(TfoScope *s, TfoDType dtype, int64_t size) {
  return tfo_placeholder(s, dtype, .shape = TFO_SHAPE(size));
}

static const char *export_version(TfoScope *s, float factor) {
  return export_scaler(s, factor, vector(s, TFO_FLOAT, 1), TFO_NO_PORTS, "serving_default", "y");
}

static const TfoTensor *one;

/* -1 after an error. */
static double factor_of(TfoModel *model) {
  TfoTensor *y;
  TfoError *error = tfo_model_call(model, NULL, TFO_ARGUMENTS({"x", one}), TFO_STRINGS("y"), &y);
  double factor = error ? -1 : tfo_tensor_number(y, 0);
  tfo_error_free(error);
  tfo_tensor_free(y);
  return factor;
}

static double served_factor(TfoModelHandle *handle) {
  TfoModel *model = tfo_model_handle_get(handle);
  double factor = factor_of(model);
  tfo_model_free(model);
  return factor;
}

static void a_model_that_was_got_outlasts_a_reload_and_the_handle(void **state) {
  TfoModelHandle *handle;
  assert_ok(tfo_model_handle_new(&handle));
  assert_null(tfo_model_handle_get(handle));
  assert_ok(tfo_model_handle_load(handle, export_version(*state, 1), NULL));
  TfoModel *first = tfo_model_handle_get(handle);
  assert_ok(tfo_model_handle_load(handle, export_version(*state, 2), NULL));
  TfoModel *second = tfo_model_handle_get(handle);
  assert_true(factor_of(first) == 1 && factor_of(second) == 2);
  for (int i = 0; i < 2; i++) assert_ok(tfo_model_handle_set(handle, first));
  tfo_model_free(first);
  assert_true(served_factor(handle) == 1);
  assert_ok(tfo_model_handle_set(handle, NULL));
  assert_null(tfo_model_handle_get(handle));
  assert_ok(tfo_model_handle_set(handle, second));
  tfo_model_handle_free(handle);
  assert_true(factor_of(second) == 2);
  tfo_model_free(second);
}

static void a_bad_version_leaves_the_old_one_serving(void **state) {
  TfoScope *s = *state;
  TfoOutput x = vector(s, TFO_FLOAT, 1);
  const char *usual = "serving_default";
  const char *const breaking[][2] = {
      {export_scaler(s, 2, x, TFO_NO_PORTS, "other", "y"), "has no signature 'serving_default'"},
      {export_scaler(s, 2, x, TFO_NO_PORTS, usual, "z"), "has no output 'y'"},
      {export_scaler(s, 2, vector(s, TFO_INT32, 1), TFO_NO_PORTS, usual, "y"),
       "input 'x' was float[1], and is now int32[1]"},
      {export_scaler(s, 2, vector(s, TFO_FLOAT, 2), TFO_NO_PORTS, usual, "y"), "is now float[2]"},
      {export_scaler(s, 2, x, TFO_PORTS({"w", rows(s)}), usual, "y"), "'w' must now be given"}};
  TfoModelHandle *handle;
  assert_ok(tfo_model_handle_new(&handle));
  assert_ok(tfo_model_handle_load(handle, export_version(s, 1), NULL));
  for (size_t i = 0; i < sizeof breaking / sizeof *breaking; i++)
    assert_fails(tfo_model_handle_load(handle, breaking[i][0], NULL), TFO_FAILED_PRECONDITION,
                 breaking[i][1]);
  char file[4096];
  const char *cut = export_version(s, 2);
  snprintf(file, sizeof file, "%s/variables/variables.data-00000-of-00001", cut);
  assert_int_equal(truncate(file, 1), 0);
  assert_fails(tfo_model_handle_load(handle, cut, NULL), TFO_DATA_LOSS, "");
  assert_fails(tfo_model_handle_load(handle, scratch_path("absent"), NULL), TFO_NOT_FOUND, "");
  assert_fails(tfo_model_handle_load(handle, NULL, NULL), TFO_INVALID_ARGUMENT, "");
  assert_true(served_factor(handle) == 1);

  TfoPorts optional = TFO_PORTS({"w", tfo_placeholder_with_default(s, tfo_f32(s, 0), TFO_SCALAR)});
  const char *wider = export_scaler(s, 3, vector(s, TFO_FLOAT, -1), optional, usual, "y");
  assert_ok(tfo_model_handle_load(handle, wider, NULL));
  const char *narrower = export_scaler(s, 4, x, optional, usual, "y");
  assert_fails(tfo_model_handle_load(handle, narrower, NULL), TFO_FAILED_PRECONDITION,
               "input 'x' was float[?], and is now float[1]");
  assert_true(served_factor(handle) == 3);
  tfo_model_handle_free(handle);
}

enum { CLIENTS = 3, VERSIONS = 6 };

typedef struct Traffic {
  TfoModelHandle *handle;
  atomic_bool is_over;
  atomic_int latest_seen;
  atomic_int faults;
} Traffic;

static void *keep_calling(void *argument) {
  Traffic *traffic = argument;
  for (double before = 1; !traffic->is_over; usleep(100)) {
    TfoModel *model = tfo_model_handle_get(traffic->handle);
    double factor = factor_of(model);
    sched_yield();
    traffic->faults += factor < before || factor_of(model) != factor;
    tfo_model_free(model);
    traffic->latest_seen = (int)(before = factor);
  }
  return NULL;
}

static void calls_go_on_through_reloads(void **state) {
  Traffic traffic = {0};
  assert_ok(tfo_model_handle_new(&traffic.handle));
  assert_ok(tfo_model_handle_load(traffic.handle, export_version(*state, 1), NULL));
  pthread_t clients[CLIENTS];
  for (int i = 0; i < CLIENTS; i++)
    assert_int_equal(pthread_create(&clients[i], NULL, keep_calling, &traffic), 0);
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  for (int version = 2; version <= VERSIONS; version++) {
    options.frozen = version % 2;
    options.warm_up = version % 3;
    assert_fails(tfo_model_handle_load(traffic.handle, STORED_MODEL, &options),
                 TFO_FAILED_PRECONDITION, "would break");
    assert_ok(
        tfo_model_handle_load(traffic.handle, export_version(*state, (float)version), &options));
    while (traffic.latest_seen != version && !traffic.faults) usleep(100);
  }
  traffic.is_over = true;
  for (int i = 0; i < CLIENTS; i++) pthread_join(clients[i], NULL);
  assert_int_equal(traffic.faults, 0);
  tfo_model_handle_free(traffic.handle);
}

static void a_null_handle_is_refused(void **state) {
  (void)state;
  assert_fails(tfo_model_handle_new(NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_model_handle_load(NULL, STORED_MODEL, NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_model_handle_set(NULL, NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_null(tfo_model_handle_get(NULL));
  tfo_model_handle_free(NULL);
}

int main(void) {
  one = FLOATS(TFO_SHAPE(1), 1);
  const struct CMUnitTest tests[] = {
      graph_test(a_model_that_was_got_outlasts_a_reload_and_the_handle),
      graph_test(a_bad_version_leaves_the_old_one_serving),
      graph_test(calls_go_on_through_reloads),
      cmocka_unit_test(a_null_handle_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
