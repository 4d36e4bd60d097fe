/* Checks every case against finite differences.
 *
 *   cases_test [--onednn] [TEXT...]   only the cases whose formula holds a TEXT
 *
 * The engine reads TF_ENABLE_ONEDNN_OPTS before main, so CTest sets it: to 1 with --onednn. */
#include <stdlib.h>
#include <string.h>

#include "grad/measure.h"
#include "support/support.h"

static bool passed(const Case *source, Form form, TfoError *error) {
  static const char *const names[] = {"static", "unknown sizes", "unknown ranks", "eager"};
  if (!error) return true;
  print_error("WRONG %s: %s, %s, %s, order %d, output %d: %s\n", source->formula,
              tfo_dtype_name(form.dtype), tfo_dtype_name(form.index), names[form.knowledge],
              1 + form.second_order, form.output, tfo_error_message(error));
  tfo_error_free(error);
  return false;
}

/* Checks the exact form and its variations, and tells how many outputs the formula has. Where no
 * derivative exists, the variations must agree with the exact form, which Python checks. */
static size_t check_forms(const Case *source, Form exact) {
  static const struct {
    Knowledge knowledge;
    bool narrow;
    TfoDType index;
    unsigned unless;
  } variations[] = {
      {STATIC_SHAPES, false, TFO_INT32, 0},
      {UNKNOWN_SIZES, true, TFO_INT64, STATIC_ONLY},
      {UNKNOWN_RANKS, false, TFO_INT32, STATIC_ONLY | RANKED_ONLY},
      {EAGER, true, TFO_INT64, GRAPH_ONLY | OLD_GRAPH},
  };
  Gradient expected, actual;
  size_t outputs = 0;
  bool right = passed(source, exact,
                      source->flags & PYTHON_ONLY ? by_rules(source, exact, &expected, &outputs)
                                                  : finite_differences(source, exact, &expected));
  for (size_t i = 0; i < sizeof variations / sizeof *variations && right; i++) {
    if (source->flags & variations[i].unless) continue;
    Form form = exact;
    form.knowledge = variations[i].knowledge;
    form.index = variations[i].index;
    if (variations[i].narrow) form.dtype = is_complex_dtype(form.dtype) ? TFO_COMPLEX64 : TFO_FLOAT;
    TfoError *error = by_rules(source, form, &actual, &outputs);
    if (!error) error = compare(&actual, &expected, tolerance_of(source, form));
    right = passed(source, form, error);
  }
  assert_true(right);
  assert_true(outputs > 0);
  return outputs;
}

static void gradient_matches_finite_differences(void **state) {
  const Case *source = *state;
  Form form = exact_form(source, false, false);
  size_t outputs = check_forms(source, form);
  for (form.output = 0; outputs > 1 && form.output < (int)outputs; form.output++) {
    check_forms(source, form);
  }
  if (source->flags & COMPLEX) check_forms(source, exact_form(source, true, false));
  if (source->flags & SECOND) check_forms(source, exact_form(source, false, true));
}

int main(int argc, char **argv) {
  bool onednn = argc > 1 && !strcmp(argv[1], "--onednn");
  TfoStrings wanted = argc > 1 + onednn ? (TfoStrings){(const char *const *)argv + 1 + onednn,
                                                       (size_t)argc - 1 - onednn}
                                        : TFO_STRINGS("");

  static struct CMUnitTest tests[2048];
  size_t count = 0;
  for (const Case *const *table = case_tables; *table; table++) {
    for (const Case *source = *table; source->formula; source++) {
      if (!(source->flags & ONEDNN) == onednn || !holds_any(source->formula, wanted)) continue;
      if (count == sizeof tests / sizeof *tests) abort();
      tests[count++] = (struct CMUnitTest){source->formula, gradient_matches_finite_differences,
                                           .initial_state = (void *)source};
    }
  }
  eager_root = tfo_eager_new(NULL);
  int failures = _cmocka_run_group_tests("gradient cases", tests, count, NULL, NULL);
  tfo_scope_free(eager_root);
  return failures != 0 || count == 0;
}
