/* softmax(mask(scale * queries * keys)) * values, whose scores are then never stored whole. */
#include <math.h>

#include "compile/fuse/fuse.h"
#include "compile/term/product.h"

/* What a term is a multiple of, or the term itself. */
static Term *unscaled(Term *term, float *scale) {
  float number;
  *scale = 1;
  if (term->uses != 1) return term;
  if (term_is_map(term, MAP_DIVIDE) && term_is_float(term->args[1], &number)) {
    *scale = 1 / number;
    return term->args[0];
  }
  for (int side = 0; side < 2 && term_is_map(term, MAP_MULTIPLY); side++)
    if (term_is_float(term->args[side], scale)) return term->args[1 - side];
  return term;
}

static bool is_scores(Term *term) {
  float scale;
  term = unscaled(term, &scale);
  return term_is_step(term, STEP_PRODUCT) && term->uses == 1;
}

/* The scores under a mask, which is stored; or the term itself. */
static Term *unmasked(Terms *terms, Term *term, AttentionStep *step, Term **mask) {
  if (term->kind != TERM_MAP || term->uses != 1) return term;
  if (term->op == MAP_SELECT && term->args[2]->kind == TERM_FILLED) {
    step->mask_kind = MASK_KEPT;
    step->fill = term->args[2]->value;
    *mask = term->args[0];
    return term->args[1];
  }
  if (term->op != MAP_ADD && term->op != MAP_SUBTRACT) return term;
  int side = term->op == MAP_ADD && !is_scores(term->args[0]);
  step->mask_kind = MASK_ADDED;
  *mask = term->args[1 - side];
  if (term->op == MAP_SUBTRACT)
    *mask =
        term_broadcast(terms, term_unary(terms, MAP_NEGATE, term_unbroadcast(*mask)), term->sizes);
  return term->args[side];
}

/* Some libraries add a tiny number before a softmax, which no shift changes. */
static void drop_shift(Term *softmax) {
  Term *sum = softmax->args[AT_INPUT];
  float shift;
  if (term_is_map(sum, MAP_ADD) && sum->uses == 1 && term_is_float(sum->args[1], &shift) &&
      fabsf(shift) < 1)
    softmax->args[AT_INPUT] = sum->args[0];
}

/* The transpose of a product, as the product of the transposes; or NULL for any other view. */
static Term *transposed_product(Terms *terms, const Term *view) {
  Term *product = view->args[0];
  int last = view->sizes.rank - 1;
  if (!term_is_step(product, STEP_PRODUCT) || product->uses != 1 || !term_transposes(view))
    return NULL;
  for (int axis = 0; axis <= last; axis++)
    if (view->view->axis[axis] != (axis < last - 1 ? axis : 2 * last - 1 - axis)) return NULL;
  Term *left = term_move_axis(terms, product->args[AT_RIGHT], last, last - 1);
  return term_product(terms, left, term_move_axis(terms, product->args[AT_INPUT], last, last - 1));
}

Term *fuse_attention(Terms *terms, Term *term, void *user) {
  (void)user;
  if (term_is_step(term, STEP_SOFTMAX)) drop_shift(term);
  if (term->kind == TERM_VIEW) return transposed_product(terms, term);
  if (!term_is_step(term, STEP_PRODUCT)) return NULL;
  Term *weights = term->args[AT_INPUT], *mask = NULL;
  if (!term_is_step(weights, STEP_SOFTMAX) || weights->uses != 1 ||
      weights->step->step.softmax.is_log)
    return NULL;
  AttentionStep step = {0};
  Term *scores = unmasked(terms, weights->args[AT_INPUT], &step, &mask);
  if (!is_scores(scores)) return NULL;

  float scale;
  scores = unscaled(scores, &scale);
  step.scale = float_word(scale);
  step.queries = scores->step->step.product.rows;
  step.keys = scores->step->step.product.columns;
  step.size = scores->step->step.product.depth;
  step.value_size = sizes_last(term->sizes);
  int last = term->sizes.rank - 1;
  Term *keys = term_move_axis(terms, scores->args[AT_RIGHT], last, last - 1);
  Term *attention = term_step(terms, STEP_ATTENTION, term->sizes, scores->args[AT_INPUT]);
  attention->args[AT_KEYS] = keys;
  attention->args[AT_VALUES] = term->args[AT_RIGHT];
  attention->args[AT_MASK] = mask;
  attention->step->step.attention = step;
  return attention;
}
