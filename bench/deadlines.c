/* How soon calls of several kinds return once their deadline has passed. It writes a model to the
 * current folder. */
#include <time.h>

#include "check.h"

enum { SIDE = 512, PRODUCTS = 100, DEADLINE_MS = 10, CALLS = 21 };

static const char folder[] = "deadlines-model";

static void is_positive(TfoScope *s, TfoOutputs x, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_greater(s, x.data[0], tfo_f32(s, 0))));
}

static void take_root(TfoScope *s, TfoOutputs x, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_sqrt(s, x.data[0])));
}

static void export_model(void) {
  TfoScope *s = tfo_scope_new();
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(SIDE, SIDE)), chain = x;
  for (int i = 0; i < PRODUCTS; i++) chain = tfo_tanh(s, tfo_mat_mul(s, chain, x));
  TfoOutput start = tfo_add_scalar(s, tfo_sum_all(s, x), 1);
  TfoOutput endless =
      tfo_at(tfo_flow_while(s, TFO_OUTPUTS(start), is_positive, take_root, NULL), 0);
  TfoOutput queue = tfo_fifo_queue_v2(s, TFO_DTYPES(TFO_FLOAT), .shared_name = "empty");
  TfoOutput awaited = tfo_at(tfo_queue_dequeue_v2(s, queue, TFO_DTYPES(TFO_FLOAT)), 0);

  TfoSession *session;
  check(tfo_session_new(s, NULL, &session));
  TfoPorts inputs = TFO_PORTS({"x", x});
  check(tfo_model_export(session, folder,
                         TFO_SIGNATURES({"products", inputs, TFO_PORTS({"y", chain})},
                                        {"loop", inputs, TFO_PORTS({"y", endless})},
                                        {"wait", inputs, TFO_PORTS({"y", awaited})}),
                         NULL));
  tfo_session_free(session);
  tfo_scope_free(s);
}

static double milliseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

static double time_late_call(TfoModel *model, const char *signature, const TfoTensor *x) {
  TfoCallOptions options = TFO_CALL_DEFAULTS;
  options.timeout_ms = DEADLINE_MS;
  TfoTensor *y;
  double start = milliseconds_now();
  TfoError *error = tfo_model_call_with(model, signature, TFO_ARGUMENTS({"x", x}), TFO_STRINGS("y"),
                                        &options, &y);
  double taken = milliseconds_now() - start;
  if (tfo_error_code(error) != TFO_DEADLINE_EXCEEDED)
    check(error ? error : tfo_error_new(TFO_INTERNAL, "a call met its deadline"));
  tfo_error_free(error);
  return taken;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *title, const char *signature, bool frozen, const TfoTensor *x) {
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.frozen = frozen;
  TfoModel *model;
  check(tfo_model_load(folder, &options, &model));
  time_late_call(model, signature, x); /* sets the signature up */
  double times[CALLS];
  for (int i = 0; i < CALLS; i++) times[i] = time_late_call(model, signature, x);
  qsort(times, CALLS, sizeof *times, compare);
  printf("| %s | %.1f ms | %.1f ms |\n", title, times[CALLS / 2], times[CALLS - 1]);
  tfo_model_free(model);
}

int main(void) {
  export_model();
  TfoTensor *x;
  check(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(SIDE, SIDE), &x));
  puts("| the call | returns after | at worst |\n|---|--:|--:|");
  measure("100 products of 512×512 matrices, frozen", "products", true, x);
  measure("the same on the engine", "products", false, x);
  measure("an endless loop", "loop", false, x);
  measure("a wait on an empty queue", "wait", false, x);
  tfo_tensor_free(x);
  return 0;
}
