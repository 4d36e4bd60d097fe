/* Activations that the engine has no op for, and that libraries write out. */
#include <math.h>

#include "compile/fuse/fuse.h"
#include "compile/fuse/polynomial.h"

/* (alone + with_curve * curve(inner[0] + inner[1] * x + inner[2] * x^2 + inner[3] * x^3)) * x */
typedef struct Formula {
  ActivationKind kind;
  MapOp curve;
  ActivationKind curve_kind; /* if the curve is an activation */
  float curve_bounds[2];
  double inner[4];
  double alone, with_curve;
} Formula;

#define SLOPE (M_2_SQRTPI * M_SQRT1_2) /* the root of 2 / pi */
#define CUBIC (0.044715 * SLOPE)

static const Formula formulas[] = {
    {ACTIVATION_GELU, MAP_ERF, 0, {0}, {0, M_SQRT1_2}, 0.5, 0.5},
    {ACTIVATION_GELU, MAP_ERFC, 0, {0}, {0, -M_SQRT1_2}, 0, 0.5},
    {ACTIVATION_GELU_TANH, MAP_ACTIVATE, ACTIVATION_TANH, {0}, {0, SLOPE, 0, CUBIC}, 0.5, 0.5},
    {ACTIVATION_SILU, MAP_ACTIVATE, ACTIVATION_SIGMOID, {0}, {0, 1}, 0, 1},
    {ACTIVATION_HARD_SWISH, MAP_ACTIVATE, ACTIVATION_CLAMP, {0, 6}, {3, 1}, 0, 1.0 / 6},
};

/* To the rounding of a few floats. */
static bool is_near(double found, double wanted) {
  return fabs(found - wanted) <= 5e-7 * fabs(wanted);
}

static bool is_curve(const Term *term, const Formula *formula) {
  Activation activation = term_activation(term);
  return term_is_map(term, formula->curve) && activation.kind == formula->curve_kind &&
         word_float(activation.first) == formula->curve_bounds[0] &&
         word_float(activation.second) == formula->curve_bounds[1];
}

static bool is_formula(Term *term, const Formula *formula, Term *curve, Term *x) {
  Atoms atoms = {.at = {x}};
  Polynomial inner, outer;
  if (!polynomial_of(curve->args[0], &atoms, &inner)) return false;
  for (int power = 0; power < 4; power++)
    if (!is_near(polynomial_take(&inner, (Term *[]){x, x, x}, power), formula->inner[power]))
      return false;
  return inner.count == 0 && polynomial_of(term, &atoms, &outer) &&
         is_near(polynomial_take(&outer, &x, 1), formula->alone) &&
         is_near(polynomial_take(&outer, (Term *[]){x, curve}, 2), formula->with_curve) &&
         outer.count == 0;
}

Term *fuse_activation(Terms *terms, Term *term, void *user) {
  (void)user;
  Parts parts = parts_of(term);
  for (int curve = 1; curve < parts.count; curve++) {
    for (size_t row = 0; row < COUNT_OF(formulas); row++) {
      if (!is_curve(parts.at[curve], &formulas[row])) continue;
      for (int x = 1; x < parts.count; x++)
        if (sizes_equal(parts.at[x]->sizes, term->sizes) &&
            is_formula(term, &formulas[row], parts.at[curve], parts.at[x]))
          return term_activate(terms, parts.at[x], formulas[row].kind, 0, 0);
    }
  }
  return NULL;
}
