/* A prepared call's first runs try every route that it has, and all must agree. */
#include <fenv.h>
#include <pthread.h>

#include "support/support.h"

enum { RUNS = 6, STACK_BYTES = 512 << 10 };

typedef struct Runs {
  TfoCall *call;
  TfoTensor *input;
  int rounding;
  TfoError *error;
  TfoTensor *results[RUNS];
  bool kept_mode;
} Runs;

static void *run_all(void *user) {
  Runs *runs = user;
  fesetround(runs->rounding);
  for (int i = 0; i < RUNS && !runs->error; i++)
    runs->error = tfo_call_run(runs->call, TFO_TENSORS(runs->input), &runs->results[i]);
  volatile float tiny = 1e-20F;
  runs->kept_mode = fegetround() == runs->rounding && tiny * tiny > 0;
  return NULL;
}

/* Runs on a thread with a small stack. */
static void assert_always(TfoScope *s, TfoOutput x, float input, int rounding, TfoOutput y,
                          const char *expected) {
  TfoSession *session = NULL;
  Runs runs = {.rounding = rounding};
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_call_new(session, TFO_OUTPUTS(x), TFO_OUTPUTS(y), TFO_NO_OPS, &runs.call));
  assert_ok(tfo_tensor_new(TFO_FLOAT, TFO_SCALAR, &input, &runs.input));
  pthread_t thread;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  assert_int_equal(pthread_create(&thread, &attributes, run_all, &runs), 0);
  pthread_join(thread, NULL);
  pthread_attr_destroy(&attributes);
  assert_ok(runs.error);
  assert_true(runs.kept_mode);
  for (int i = 0; i < RUNS; i++) assert_tensor(runs.results[i], expected);
  tfo_tensor_free(runs.input);
  tfo_call_free(runs.call);
  tfo_session_free(session);
}

static TfoOutput scalar_input(TfoScope *s) {
  return tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SCALAR);
}

static void every_route_flushes_denormals(void **state) {
  TfoOutput x = scalar_input(*state);
  assert_always(*state, x, 1e-20F, FE_TONEAREST, tfo_square(*state, x), "float[] 0");
}

static void every_route_rounds_to_nearest(void **state) {
  TfoOutput x = scalar_input(*state), sum = tfo_add_v2(*state, x, tfo_f32(*state, 1));
  assert_always(*state, x, 1e-10F, FE_UPWARD, sum, "float[] 1");
}

static void add_one(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, args.data[args.count - 1], tfo_f32(s, 1))));
}

static void negate(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_neg(s, args.data[0])));
}

static void count_with_for(TfoScope *s, TfoOutputs args, void *user) {
  TfoSpecs specs = TFO_SPECS({TFO_INT32, TFO_SCALAR}, {TFO_FLOAT, TFO_SCALAR});
  TfoFunction *pass = tfo_function(s, "pass", specs, add_one, user);
  tfo_function_return(s, tfo_for(s, tfo_i32(s, 0), tfo_i32(s, 1000), tfo_i32(s, 1), args, pass));
}

static void a_for_loop_in_a_function_fits_the_stack(void **state) {
  TfoScope *s = *state;
  TfoOutput x = scalar_input(s);
  TfoFunction *count =
      tfo_function(s, "count", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), count_with_for, NULL);
  TfoOutput y = tfo_at(tfo_function_call(s, count, TFO_OUTPUTS(x)), 0);
  assert_always(s, x, 0, FE_TONEAREST, y, "float[] 1000");
}

static void a_long_chain_of_branches_fits_the_stack(void **state) {
  TfoScope *s = *state;
  TfoSpecs specs = TFO_SPECS({TFO_FLOAT, TFO_SCALAR});
  TfoFunction *up = tfo_function(s, "up", specs, add_one, NULL);
  TfoFunction *flip = tfo_function(s, "flip", specs, negate, NULL);
  TfoOutput x = scalar_input(s), y = x, is_positive = tfo_greater(s, x, tfo_f32(s, 0));
  for (int i = 0; i < 300; i++)
    y = tfo_at(tfo_if(s, is_positive, TFO_OUTPUTS(y), TFO_DTYPES(TFO_FLOAT), up, flip), 0);
  assert_always(s, x, 1, FE_TONEAREST, y, "float[] 301");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(every_route_flushes_denormals),
      graph_test(every_route_rounds_to_nearest),
      graph_test(a_for_loop_in_a_function_fits_the_stack),
      graph_test(a_long_chain_of_branches_fits_the_stack),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
