/* Emitting each term in turn, and the terms that only move elements. */
#include "compile/emit/emitter.h"

/* The box of the given sizes and start inside row-major memory. */
static Layout box_of(Layout whole, const int64_t *start, Sizes sizes) {
  View view = view_of_all(sizes.rank);
  memcpy(view.start, start, sizeof view.start);
  whole.strides = strides_of_view(whole.strides, &view, sizes);
  return whole;
}

static void emit_concat(Emitter *emitter, const Term *term) {
  Layout whole = emit_memory(emitter, term);
  int64_t start[TERM_RANK] = {0};
  for (int i = 0; i < term->arg_count; i++) {
    const Term *part = term->args[i];
    emit_if_shared(emitter, part, 1);
    Layout box = box_of(whole, start, part->sizes);
    emit_map(emitter, part, &box);
    start[term->value] += part->sizes.at[term->value];
  }
}

static void emit_pad(Emitter *emitter, const Term *term) {
  const Term *x = term->args[0];
  emit_if_shared(emitter, x, 1);
  Term filling = *term->args[1];
  filling.sizes = term->sizes;
  filling.node = term->node;
  Layout whole = emit_memory(emitter, term), box = box_of(whole, term->view->start, x->sizes);
  emit_map(emitter, &filling, &whole);
  emit_map(emitter, x, &box);
}

/* Reshaping one may take a copy, which weights do not need: they are packed from the constant. */
static bool is_view_of_constant(const Term *term) {
  return term->kind == TERM_VIEW && term->args[0]->kind == TERM_CONSTANT;
}

static void emit_term(Emitter *emitter, const Term *term) {
  Layout *layout = &state_of(emitter, term)->layout;
  switch (term->kind) {
    case TERM_INPUT:
      *layout = (Layout){SPACE_INPUT, term->value, .type = term->type,
                         .strides = strides_dense(term->sizes)};
      break;
    case TERM_CONSTANT:
      *layout = (Layout){SPACE_CONSTANT, .type = term->type, .strides = strides_dense(term->sizes)};
      layout->constant =
          (PlanConstant){term->data, term_count(term) * element_bytes(term->type), false};
      layout->is_passing = !term->is_lasting;
      break;
    case TERM_RESHAPE:
      if (!is_view_of_constant(term->args[0])) emit_layout(emitter, term);
      break;
    case TERM_VIEW:
      *layout = emit_layout(emitter, term->args[0]);
      layout->strides = strides_of_view(layout->strides, term->view, term->sizes);
      break;
    case TERM_MAP:
      emit_map_arguments(emitter, term);
      if (term->op == MAP_CHECK) emit_map(emitter, term, NULL);
      break;
    case TERM_CONCAT: emit_concat(emitter, term); break;
    case TERM_PAD: emit_pad(emitter, term); break;
    case TERM_STEP: emit_step_term(emitter, term); break;
    default: break;
  }
}

static bool is_transpose_of_rows(const Term *term) {
  int last = term->sizes.rank - 1;
  return last >= 0 && term_transposes(term) && term->view->axis[last] == last;
}

void emit_terms(Emitter *emitter) {
  Terms *terms = emitter->terms;
  emitter->states = terms_alloc(terms, terms->count, sizeof *emitter->states);
  for (size_t i = terms->output_count; i-- > 0;)
    state_of(emitter, term_unreshaped(terms->roots[i]))->output = i + 1;
  for (const Term *term = terms->first; term; term = term->next) {
    if (is_transpose_of_rows(term) && term->args[0]->uses == 1)
      state_of(emitter, term->args[0])->order = term;
    if (term->kind == TERM_INDICES) state_of(emitter, term->args[0])->indices = term;
  }
  for (const Term *term = terms->first; term; term = term->next) emit_term(emitter, term);

  for (size_t i = 0; i < terms->output_count; i++) {
    const Term *term = term_unreshaped(terms->roots[i]);
    if (term_count(term) == 0) continue;
    Layout layout = emit_layout(emitter, term), output = output_layout(i, term);
    if (layout.space != SPACE_OUTPUT || layout.index != i) emit_map(emitter, term, &output);
  }
}
