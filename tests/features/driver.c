/* Runs calls for tests/interop/features_test.py, in the current folder. Each line of the input is
 *
 *   CASE MODE CALL TEXT NUMBER...
 *
 * The call takes CASE.x.npy and CASE.constant.npy, and gives CASE.MODE.y.npy. With CASE.dy.npy it
 * also gives the gradient CASE.MODE.dx.npy. A line of output has the static shape of y. */
#include "driver.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct Case {
  char name[32], mode[32], text[32];
  const Call *call;
  Arguments arguments;
  TfoTensor *x, *constant, *dy;
} Case;

static void check(const Case *c, TfoError *error) {
  if (error) errx(EXIT_FAILURE, "%s %s: %s", c->name, c->mode, tfo_error_message(error));
}

static bool is_mode(const Case *c, const char *mode) { return strcmp(c->mode, mode) == 0; }

static TfoTensor *load(const Case *c, const char *part) {
  char path[128];
  snprintf(path, sizeof path, "%s.%s.npy", c->name, part);
  TfoTensor *tensor = NULL;
  if (access(path, R_OK) == 0) check(c, tfo_npy_load(path, &tensor));
  return tensor;
}

static bool read_case(Case *c) {
  char call[64];
  if (scanf("%31s %31s %63s %31s", c->name, c->mode, call, c->text) != 4) return false;
  for (c->call = calls; c->call->name && strcmp(c->call->name, call) != 0;) c->call++;
  if (!c->call->name) errx(EXIT_FAILURE, "there is no call %s", call);
  /* The text comes after a colon, and a dash stands for NULL. */
  c->arguments = (Arguments){.name = c->name, .text = c->text[0] == ':' ? c->text + 1 : NULL};
  for (int i = 0; i < NUMBER_COUNT; i++) {
    char number[64];
    if (scanf("%63s", number) != 1) errx(EXIT_FAILURE, "%s lacks a number", c->name);
    c->arguments.numbers[i] = strtod(number, NULL);
  }
  c->x = load(c, "x");
  c->constant = load(c, "constant");
  c->dy = load(c, "dy");
  return true;
}

static TfoOutput constant_of(TfoScope *s, const TfoTensor *tensor) {
  return tfo_const(s, tensor, tfo_tensor_dtype(tensor));
}

static TfoOutput input_of(TfoScope *s, const Case *c) {
  if (is_mode(c, "eager")) return constant_of(s, c->x);
  static const int64_t unknown[] = {-1, -1, -1, -1, -1};
  TfoShape shape = tfo_tensor_shape(c->x);
  if (!is_mode(c, "known")) shape.dims = unknown;
  if (is_mode(c, "unknown_rank")) shape = TFO_UNKNOWN_SHAPE;
  return tfo_placeholder(s, tfo_tensor_dtype(c->x), .shape = shape);
}

static void build_body(TfoScope *body, TfoOutputs args, void *user) {
  const Case *c = user;
  Arguments arguments = c->arguments;
  arguments.x = args.data[0];
  tfo_function_return(body, TFO_OUTPUTS(c->call->build(body, &arguments)));
}

static TfoOutput build(TfoScope *s, Case *c) {
  if (!is_mode(c, "body")) return c->call->build(s, &c->arguments);
  TfoOutput x = c->arguments.x;
  TfoFunction *f =
      tfo_function(s, "f", TFO_SPECS({tfo_output_dtype(x), tfo_output_shape(x)}), build_body, c);
  return tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(x)), 0);
}

static void compute(TfoScope *s, const Case *c, TfoOutputs fetches, TfoTensor **results) {
  check(c, tfo_scope_take_error(s));
  if (is_mode(c, "eager")) {
    for (size_t i = 0; i < fetches.count; i++)
      check(c, tfo_output_value(fetches.data[i], &results[i]));
    return;
  }
  TfoSession *session;
  check(c, tfo_session_new(s, NULL, &session));
  check(c, tfo_var_initialize(session));
  check(c,
        tfo_session_run(session, TFO_FEEDS({c->arguments.x, c->x}), fetches, TFO_NO_OPS, results));
  tfo_session_free(session);
}

static void print_shape(const Case *c, TfoShape shape) {
  printf("%s %s %d", c->name, c->mode, shape.rank);
  for (int i = 0; i < shape.rank; i++) printf(" %" PRId64, shape.dims[i]);
  putchar('\n');
}

static void run_case(TfoScope *s, Case *c) {
  c->arguments.root = s;
  c->arguments.x = input_of(s, c);
  if (c->constant) c->arguments.constant = constant_of(s, c->constant);
  TfoOutput fetches[2] = {build(s, c)};
  if (c->dy)
    fetches[1] = tfo_at(tfo_gradients(s, TFO_OUTPUTS(fetches[0]), TFO_OUTPUTS(c->arguments.x),
                                      TFO_OUTPUTS(constant_of(s, c->dy))),
                        0);
  TfoTensor *results[2] = {0};
  compute(s, c, (TfoOutputs){fetches, c->dy ? 2 : 1}, results);
  print_shape(c, tfo_output_shape(fetches[0]));
  for (int i = 0; i < 2 && results[i]; i++) {
    char path[128];
    snprintf(path, sizeof path, "%s.%s.%s.npy", c->name, c->mode, i ? "dx" : "y");
    check(c, tfo_npy_save(results[i], path));
    tfo_tensor_free(results[i]);
  }
}

int main(void) {
  TfoScope *eager = tfo_eager_new(NULL);
  for (Case c; read_case(&c);) {
    TfoScope *s = is_mode(&c, "eager") ? tfo_scope_sub(eager, "case") : tfo_scope_new();
    run_case(s, &c);
    tfo_scope_free(s);
    tfo_tensor_free(c.x);
    tfo_tensor_free(c.constant);
    tfo_tensor_free(c.dy);
  }
  tfo_scope_free(eager);
  return EXIT_SUCCESS;
}
