/* What follows a product, a convolution or a norm, and goes into its step: constant factors and
 * offsets for each column, as a batch norm leaves them, then a residual, then an activation. */
#include <math.h>

#include "compile/fuse/fuse.h"
#include "compile/term/constant.h"

/* NULL for a step that has none. */
static Activation *activation_of(const Term *term) {
  Step *step = &term->step->step;
  switch (step->kind) {
    case STEP_DENSE: return &step->dense.activation;
    case STEP_CONV:
    case STEP_DEPTHWISE:
    case STEP_TRANSPOSED_CONV: return &step->conv.activation;
    default: return NULL;
  }
}

static bool is_unfinished(const Term *term) {
  return activation_of(term) && activation_of(term)->kind == ACTIVATION_NONE;
}

/* Makes *vector, which is absent if it is NULL, the result of `op` on it and a row. False if that
 * is not finite. */
static bool combine(Terms *terms, Term **vector, MapOp op, const float *row, int64_t columns,
                    bool is_lasting) {
  bool was_lasting = true;
  float *values = *vector ? term_row(terms, *vector, columns, &was_lasting) : NULL;
  float *result = terms_alloc(terms, columns, sizeof *result);
  for (int64_t i = 0; i < columns; i++) {
    result[i] = !values ? row[i] : op == MAP_ADD ? values[i] + row[i] : values[i] * row[i];
    if (!isfinite(result[i])) return false;
  }
  *vector = term_computed(terms, SIZES(columns), result, is_lasting && was_lasting);
  return true;
}

static Term *with_row(Terms *terms, const Term *step, MapOp op, Term *operand) {
  bool is_norm = term_is_step(step, STEP_NORM), is_lasting;
  int64_t columns = sizes_last(step->sizes);
  float *row =
      is_norm || is_unfinished(step) ? term_row(terms, operand, columns, &is_lasting) : NULL;
  if (!row) return NULL;
  for (int64_t i = 0; i < columns; i++)
    row[i] = op == MAP_SUBTRACT ? -row[i] : op == MAP_DIVIDE ? 1 / row[i] : row[i];

  Term *bias = step->args[AT_BIAS];
  Term *scale = is_norm ? step->args[AT_WEIGHTS] : step->step->scales[AT_WEIGHTS];
  if (op == MAP_ADD || op == MAP_SUBTRACT) {
    if (!combine(terms, &bias, MAP_ADD, row, columns, is_lasting)) return NULL;
  } else {
    ConstantElements elements;
    if (step->args[AT_RESIDUAL] ||
        (!is_norm && !term_elements(step->args[AT_WEIGHTS], &elements)) ||
        !combine(terms, &scale, MAP_MULTIPLY, row, columns, is_lasting) ||
        (bias && !combine(terms, &bias, MAP_MULTIPLY, row, columns, is_lasting)))
      return NULL;
  }
  Term *fused = term_step_copy(terms, step);
  fused->args[AT_BIAS] = bias;
  *(is_norm ? &fused->args[AT_WEIGHTS] : &fused->step->scales[AT_WEIGHTS]) = scale;
  return fused;
}

static Term *with_residual(Terms *terms, const Term *step, Term *operand) {
  if (!is_unfinished(step) || step->args[AT_RESIDUAL] || operand->kind == TERM_FILLED ||
      term_repeats(operand))
    return NULL;
  operand = term_reshape(terms, operand, step->sizes);
  Term *fused = term_step_copy(terms, step);
  fused->args[AT_RESIDUAL] = operand;
  return fused;
}

static Term *with_activation(Terms *terms, const Term *step, Activation activation) {
  if (!is_unfinished(step)) return NULL;
  Term *fused = term_step_copy(terms, step);
  *activation_of(fused) = activation;
  return fused;
}

/* `term` as one step, where its argument `side` is a step. */
static Term *absorbed(Terms *terms, const Term *term, int side) {
  const Term *step = sole_step(term->args[side]);
  if (!step) return NULL;
  if (term->op == MAP_ACTIVATE) return with_activation(terms, step, term_activation(term));
  bool commutes = term->op == MAP_ADD || term->op == MAP_MULTIPLY;
  if (!commutes && (side != 0 || (term->op != MAP_SUBTRACT && term->op != MAP_DIVIDE))) return NULL;
  Term *other = term->args[1 - side], *fused = with_row(terms, step, term->op, other);
  return fused || term->op != MAP_ADD ? fused : with_residual(terms, step, other);
}

Term *fuse_epilogue(Terms *terms, Term *term, void *user) {
  (void)user;
  if (term->kind != TERM_MAP || term->type != ELEMENT_FLOAT) return NULL;
  for (int side = 0; side < 2 && side < term->arg_count; side++) {
    Term *fused = absorbed(terms, term, side);
    if (fused) return term_reshape(terms, fused, term->sizes);
  }
  return NULL;
}
