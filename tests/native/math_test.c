/* The vector maths, through maps, on a sweep of all floats. */
#include <stdlib.h>

#include "native/denormals.h"
#include "trial.h"

enum { COUNT = 1 << 16 };

static float inputs[COUNT];

static void apply(const KernelSet *set, MapOp op, int64_t activation, int64_t type,
                  const void *input, float *output) {
  Step step = {STEP_MAP, .map = {.rank = 1,
                                 .sizes = {COUNT},
                                 .instruction_count = 4,
                                 .strides = {{1}, {1}},
                                 .instructions = {{MAP_LOAD, type, {0}, 1},
                                                  {MAP_CONSTANT, ELEMENT_FLOAT, {0}, float_word(1)},
                                                  {op, ELEMENT_FLOAT, {0, 1, 1}, activation},
                                                  {MAP_STORE, ELEMENT_FLOAT, {2}, 0}}}};
  void *memory[STEP_OPERANDS] = {output, (void *)input};
  void *scratch = aligned_alloc(NATIVE_ALIGNMENT, (size_t)step_scratch_bytes(&step));
  FloatMode mode = denormals_flush();
  assert_int_equal(step_run(set, &step, memory, scratch, NULL), STEP_OK);
  denormals_restore(mode);
  free(scratch);
}

/* Half are spread over all bit patterns but the denormal ones, and half lie near zero. */
static int fill_inputs(void **state) {
  (void)state;
  static const float edges[] = {0,       -0.0F,    1,       -1,     INFINITY, -INFINITY, NAN,
                                FLT_MAX, -FLT_MAX, FLT_MIN, 88.72F, 88.73F,   -87.3F,    -104};
  Trial t = trial_of(STEP_MAP, 1);
  for (int64_t i = 0; i < COUNT; i++) {
    float any = word_float(i << 16 | between(&t, 0, 0xFFFF));
    float near = (float)between(&t, -1000000, 1000000) / 1000000 * (i % 4 == 1 ? 12 : 2.0F);
    inputs[i] = i % 2 || fabsf(any) < FLT_MIN ? near : any;
  }
  memcpy(inputs, edges, sizeof edges);
  return 0;
}

/* An error of `floor` always passes. */
static void check(const char *name, MapOp op, int64_t kind, double (*exact)(double), double ulps,
                  double floor) {
  static float outputs[COUNT];
  Activation activation = {kind, float_word(1), float_word(1)};
  for (int s = 0; tested_set(s); s++) {
    apply(tested_set(s), op, kind, ELEMENT_FLOAT, inputs, outputs);
    for (int64_t i = 0; i < COUNT; i++) {
      double wanted = exact ? exact(inputs[i]) : activate(&activation, inputs[i]);
      if (isnan(wanted) ? isnan(outputs[i]) : outputs[i] == (float)wanted) continue;
      double allowed = fmax(ldexp(ulps, ilogb(fmax(fabs(wanted), FLT_MIN)) - 23), floor);
      if (!isfinite(wanted) || !(fabs(outputs[i] - wanted) <= allowed))
        fail_msg("%s(%.9g) on %s is %.9g, not %.9g", name, inputs[i], tested_set(s)->name,
                 outputs[i], wanted);
    }
  }
}

static double softplus(double x) { return fmax(x, 0) + log1p(exp(-fabs(x))); }

static void functions_are_right_to_a_few_units_in_the_last_place(void **state) {
  (void)state;
  const double tiny = 2.0 * FLT_MIN;
  check("exp", MAP_EXP, 0, exp, 2, tiny);
  check("expm1", MAP_EXPM1, 0, expm1, 3, tiny);
  check("log", MAP_LOG, 0, log, 2, tiny);
  check("log1p", MAP_LOG1P, 0, log1p, 3, tiny);
  check("softplus", MAP_SOFTPLUS, 0, softplus, 4, tiny);
  check("erf", MAP_ERF, 0, erf, 3, tiny);
  check("erfc", MAP_ERFC, 0, erfc, 8, tiny);
}

/* Far below zero, a GELU magnifies the rounding of its own input. */
static void activations_are_too(void **state) {
  (void)state;
  check("elu", MAP_ACTIVATE, ACTIVATION_ELU, NULL, 3, 0);
  check("sigmoid", MAP_ACTIVATE, ACTIVATION_SIGMOID, NULL, 4, 2.0 * FLT_MIN);
  check("tanh", MAP_ACTIVATE, ACTIVATION_TANH, NULL, 4, 0);
  check("silu", MAP_ACTIVATE, ACTIVATION_SILU, NULL, 5, 200.0 * FLT_MIN);
  check("gelu", MAP_ACTIVATE, ACTIVATION_GELU, NULL, 8, 6e-8);
  check("gelu by tanh", MAP_ACTIVATE, ACTIVATION_GELU_TANH, NULL, 8, 6e-8);
}

static void every_half_becomes_its_float(void **state) {
  (void)state;
  static uint16_t halves[COUNT];
  static float outputs[COUNT];
  for (int i = 0; i < COUNT; i++) halves[i] = (uint16_t)i;
  for (int s = 0; tested_set(s); s++) {
    apply(tested_set(s), MAP_MULTIPLY, 0, ELEMENT_HALF, halves, outputs);
    for (int i = 0; i < COUNT; i++) {
      int exponent = i >> 10 & 31, fraction = i & 1023;
      double size = exponent ? ldexp(1024 + fraction, exponent - 25) : ldexp(fraction, -24);
      if (exponent == 31) size = INFINITY;
      if (exponent == 31 && fraction)
        assert_true(isnan(outputs[i]));
      else
        assert_true(outputs[i] == (i >> 15 ? -size : size));
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(functions_are_right_to_a_few_units_in_the_last_place),
      cmocka_unit_test(activations_are_too), cmocka_unit_test(every_half_becomes_its_float)};
  return cmocka_run_group_tests(tests, fill_inputs, NULL);
}
