/* The first and second derivatives of each program, against finite differences, in each of the ways
 * that a gradient can be built. */
#include <math.h>
#include <stdlib.h>

#include "programs.h"

enum { COUNT = 6 };
static const double point[COUNT] = {0.3, 0.8, 1.1, 0.5, 0.9, 0.7};
static const double direction[COUNT] = {1, -2, 0.5, 3, -1, 0.25};

/* The gradient of the program's loss, and the derivative of that along `direction`. */
typedef struct Derivatives {
  double of[2][COUNT];
} Derivatives;

static TfoOutput matrix(TfoScope *s, const double *values) {
  return tfo_constant(s, TFO_DOUBLE, TFO_SHAPE(3, 2), values);
}

static TfoOutput loss_of(TfoScope *s, const Program *program, TfoOutput x) {
  return tfo_sin(s, program->build(s, x));
}

static double loss_at(TfoSession *session, TfoOutput x, TfoOutput loss, int i, double step,
                      double along) {
  double values[COUNT];
  for (int k = 0; k < COUNT; k++) values[k] = point[k] + (k == i) * step + along * direction[k];
  TfoTensor *input = NULL;
  TfoTensor *output = NULL;
  assert_ok(tfo_tensor_new(TFO_DOUBLE, TFO_SHAPE(3, 2), values, &input));
  assert_ok(
      tfo_session_run(session, TFO_FEEDS({x, input}), TFO_OUTPUTS(loss), TFO_NO_OPS, &output));
  double sum = 0;
  for (size_t k = 0; k < tfo_tensor_count(output); k++) sum += element(output, k);
  tfo_tensor_free(input);
  tfo_tensor_free(output);
  return sum;
}

static Derivatives finite_differences(const Program *program) {
  const double h = 1e-5;
  TfoScope *s = tfo_scope_new();
  TfoOutput x = tfo_placeholder(s, TFO_DOUBLE, .shape = TFO_SHAPE(3, 2));
  TfoOutput loss = loss_of(s, program, x);
  TfoSession *session = open_session(s);
  Derivatives expected;
  for (int i = 0; i < COUNT; i++) {
    double slopes[3];
    for (int k = 0; k < 3; k++)
      slopes[k] = (loss_at(session, x, loss, i, h, (k - 1) * h) -
                   loss_at(session, x, loss, i, -h, (k - 1) * h)) /
                  (2 * h);
    expected.of[0][i] = slopes[1];
    expected.of[1][i] = (slopes[2] - slopes[0]) / (2 * h);
  }
  tfo_session_free(session);
  tfo_scope_free(s);
  return expected;
}

static TfoOutput derivatives_of(TfoScope *s, const Program *program, TfoOutput loss, TfoOutput x) {
  TfoOutput first = gradient_of(s, loss, x);
  if (program->limits & FIRST_ORDER) return first;
  TfoOutput second = gradient_of(s, tfo_mul(s, first, matrix(s, direction)), x);
  return tfo_pack(s, TFO_OUTPUTS(first, second));
}

static void compare(const char *way, TfoTensor *actual, const Derivatives *expected) {
  for (int i = 0; i < COUNT || i < (int)tfo_tensor_count(actual); i++) {
    double wanted = expected->of[i / COUNT][i % COUNT];
    if (!(fabs(element(actual, i) - wanted) < (i < COUNT ? 1e-6 : 1e-3) * (1 + fabs(wanted))))
      fail_msg("%s: derivative %d, element %d is %g, not %g", way, i / COUNT + 1, i % COUNT,
               element(actual, i), wanted);
  }
  tfo_tensor_free(actual);
}

static void check_in(TfoScope *s, const char *way, TfoOutput derivatives,
                     const Derivatives *expected) {
  compare(way, evaluate(s, derivatives), expected);
  tfo_scope_free(s);
}

static void derivatives_in_body(TfoScope *s, TfoOutputs args, void *program) {
  TfoOutput x = args.data[0];
  tfo_function_return(s, TFO_OUTPUTS(derivatives_of(s, program, loss_of(s, program, x), x)));
}

static void check_in_living_session(const Program *program, const Derivatives *expected) {
  TfoScope *s = tfo_scope_new();
  TfoOutput x = hidden(s, matrix(s, point));
  TfoOutput loss = loss_of(s, program, x);
  TfoSession *session = open_session(s);
  TfoOutput derivatives = derivatives_of(s, program, loss, x);
  if (program->limits & NO_REPEAT) {
    assert_scope_fails(s, TFO_FAILED_PRECONDITION, "would have to run again");
  } else {
    assert_scope_ok(s);
    compare("living session", fetch(session, derivatives), expected);
  }
  tfo_session_free(session);
  tfo_scope_free(s);
}

static void check_imported(const Program *program, const Derivatives *expected) {
  TfoScope *s = tfo_scope_new();
  TfoOutput x = tfo_placeholder_with_default(s, matrix(s, point), TFO_SHAPE(3, 2), .name = "x");
  tfo_identity(s, loss_of(s, program, x), .name = "loss");
  TfoBytes graph = {0};
  assert_ok(tfo_graph_save_bytes(s, &graph));
  tfo_scope_free(s);
  s = tfo_scope_new();
  assert_ok(tfo_graph_load_bytes(s, graph));
  tfo_bytes_free(&graph);
  TfoOutput derivatives =
      derivatives_of(s, program, tfo_scope_find(s, "loss"), tfo_scope_find(s, "x"));

  /* What has grown must survive another round trip. */
  tfo_identity(s, derivatives, .name = "derivatives");
  assert_ok(tfo_graph_save_bytes(s, &graph));
  tfo_scope_free(s);
  s = tfo_scope_new();
  assert_ok(tfo_graph_load_bytes(s, graph));
  tfo_bytes_free(&graph);
  check_in(s, "imported", tfo_scope_find(s, "derivatives"), expected);
}

static void derivatives_match_finite_differences(void **state) {
  const Program *program = *state;
  Derivatives expected = finite_differences(program);

  TfoScope *s = tfo_scope_new();
  TfoOutput x = hidden(s, matrix(s, point));
  check_in(s, "unknown shapes", derivatives_of(s, program, loss_of(s, program, x), x), &expected);

  s = tfo_eager_new(NULL);
  x = matrix(s, point);
  check_in(s, "eager", derivatives_of(s, program, loss_of(s, program, x), x), &expected);

  s = tfo_eager_new(NULL);
  check_in(s, "function", call_with(s, derivatives_in_body, matrix(s, point), *state), &expected);

  check_imported(program, &expected);
  check_in_living_session(program, &expected);
}

int main(int argc, char **argv) {
  struct CMUnitTest tests[64];
  size_t count = 0;
  for (; programs[count].name; count++)
    tests[count] = (struct CMUnitTest){programs[count].name, derivatives_match_finite_differences,
                                       NULL, NULL, (void *)&programs[count]};
  if (argc > 1) cmocka_set_test_filter(argv[1]);
  return _cmocka_run_group_tests("programs", tests, count, NULL, NULL);
}
