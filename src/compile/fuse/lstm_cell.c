/* One time step of an LSTM: a product whose four quarters are gates, the state that they update,
 * and the output. The state comes first, and makes the step. The output then finds that step. */
#include "compile/fuse/fuse.h"

enum { GATE_IN, GATE_KEEP, GATE_FRESH, GATE_OUT, GATE_COUNT };

static Term *activated(const Term *term, ActivationKind kind) {
  return term_is_map(term, MAP_ACTIVATE) && term->value == kind ? term->args[0] : NULL;
}

/* Whether a matrix shows its source's elements from `offset` on, in rows so far apart. */
static bool shows_rows(const Term *term, int64_t offset, int64_t row_stride) {
  if (term->kind != TERM_VIEW || term->sizes.rank != 2) return false;
  Strides strides = strides_of_view(strides_dense(term->args[0]->sizes), term->view, term->sizes);
  return strides.offset == offset && (term->sizes.at[0] == 1 || strides.at[0] == row_stride) &&
         (term->sizes.at[1] == 1 || strides.at[1] == 1);
}

/* The dense step that a term is this gate of, or NULL. */
static const Term *gates_of(const Term *term, int gate) {
  const Term *slice = activated(term, gate == GATE_FRESH ? ACTIVATION_TANH : ACTIVATION_SIGMOID);
  int64_t units = sizes_last(term->sizes);
  if (!slice || !shows_rows(slice, gate * units, GATE_COUNT * units)) return NULL;
  const Term *dense = term_unreshaped(slice->args[0]);
  if (!term_is_step(dense, STEP_DENSE)) return NULL;
  const DenseStep *step = &dense->step->step.dense;
  bool fits = step->rows == term->sizes.at[0] && step->columns == GATE_COUNT * units;
  return fits && step->activation.kind == ACTIVATION_NONE ? dense : NULL;
}

/* The same of either factor of a product, with the other factor. */
static const Term *gated(const Term *product, int gate, Term **other) {
  for (int side = 0; side < 2 && term_is_map(product, MAP_MULTIPLY); side++) {
    const Term *dense = gates_of(product->args[side], gate);
    *other = product->args[1 - side];
    if (dense) return dense;
  }
  return NULL;
}

static Term *as_state(Terms *terms, const Term *kept, const Term *added) {
  Term *before, *fresh;
  const Term *dense = gated(kept, GATE_KEEP, &before);
  if (!dense || gated(added, GATE_IN, &fresh) != dense || gates_of(fresh, GATE_FRESH) != dense)
    return NULL;
  int64_t rows = kept->sizes.at[0];
  Term *cell = term_step_copy(terms, dense);
  cell->step->step.kind = STEP_LSTM_CELL;
  cell->sizes = SIZES(2 * rows, kept->sizes.at[1]);
  cell->args[AT_STATE] = before;
  return term_slice(terms, cell, 0, 0, rows, 1);
}

static bool has_operands_of(const Term *cell, const Term *dense) {
  for (int at = AT_INPUT; at <= AT_RESIDUAL; at++)
    if (cell->args[at] != dense->args[at] || cell->step->scales[at] != dense->step->scales[at])
      return false;
  return true;
}

static Term *as_output(Terms *terms, const Term *product) {
  Term *squashed;
  const Term *dense = gated(product, GATE_OUT, &squashed);
  const Term *state = dense ? activated(squashed, ACTIVATION_TANH) : NULL;
  if (!state || !shows_rows(state, 0, sizes_last(state->sizes))) return NULL;
  Term *cell = state->args[0];
  if (!term_is_step(cell, STEP_LSTM_CELL) || !has_operands_of(cell, dense)) return NULL;
  return term_slice(terms, cell, 0, state->sizes.at[0], state->sizes.at[0], 1);
}

Term *fuse_lstm_cell(Terms *terms, Term *term, void *user) {
  (void)user;
  if (!term_is_map(term, MAP_ADD)) return as_output(terms, term);
  Term *state = as_state(terms, term->args[0], term->args[1]);
  return state ? state : as_state(terms, term->args[1], term->args[0]);
}
