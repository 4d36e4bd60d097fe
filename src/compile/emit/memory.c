/* Giving terms memory, and noting which steps use it. */
#include "compile/emit/emitter.h"
#include "compile/term/store.h"

Layout output_layout(size_t index, const Term *term) {
  return (Layout){SPACE_OUTPUT, index, .type = term->type, .strides = strides_dense(term->sizes)};
}

Layout emit_buffer(Emitter *emitter, ElementType type, Sizes sizes) {
  PlanBuffer buffer = {.bytes = sizes_count(sizes) * element_bytes(type), .first_step = SIZE_MAX};
  if (!vector_push(&emitter->buffers, buffer)) terms_check(emitter->terms, error_no_memory());
  return (Layout){SPACE_BUFFER, emitter->buffers.count - 1, .type = type,
                  .strides = strides_dense(sizes)};
}

static Layout new_memory(Emitter *emitter, const Term *term) {
  size_t output = state_of(emitter, term)->output;
  return output ? output_layout(output - 1, term) : emit_buffer(emitter, term->type, term->sizes);
}

Layout emit_memory(Emitter *emitter, const Term *term) {
  return state_of(emitter, term)->layout = new_memory(emitter, term);
}

static Layout computed_anew(Emitter *emitter, const Term *term) {
  Layout layout = new_memory(emitter, term);
  emit_map(emitter, term, &layout);
  return state_of(emitter, term)->layout = layout;
}

static Layout reshaped(Emitter *emitter, const Term *term) {
  const Term *source = term->args[0];
  Layout layout = emit_layout(emitter, source);
  if (strides_reshape(layout.strides, source->sizes, term->sizes, &layout.strides)) return layout;
  layout = emit_dense(emitter, source);
  layout.strides = strides_dense(term->sizes);
  return layout;
}

Layout emit_layout(Emitter *emitter, const Term *term) {
  TermState *state = state_of(emitter, term);
  if (state->layout.space != SPACE_NONE) return state->layout;
  if (term->kind == TERM_RESHAPE) return state->layout = reshaped(emitter, term);
  return computed_anew(emitter, term);
}

Layout emit_dense(Emitter *emitter, const Term *term) {
  Layout layout = emit_layout(emitter, term);
  Strides dense = strides_dense(term->sizes);
  bool is_dense = memcmp(layout.strides.at, dense.at, term->sizes.rank * sizeof(int64_t)) == 0;
  return is_dense ? layout : computed_anew(emitter, term);
}

void emit_if_shared(Emitter *emitter, const Term *term, int uses) {
  bool is_free = term->kind == TERM_FILLED || term->kind == TERM_POSITION;
  if (!is_free && (term->kind != TERM_MAP || term->uses > uses)) emit_layout(emitter, term);
}

static size_t constant_index(Emitter *emitter, const Layout *layout) {
  PlanConstant constant = layout->constant;
  MapValue known = map_get_at(&emitter->constant_indices, constant.data, 0);
  if (known.pointer) {
    PlanConstant *listed = &emitter->constants.data[known.index];
    if (listed->bytes < constant.bytes) listed->bytes = constant.bytes;
    listed->is_weights &= constant.is_weights;
    return known.index;
  }
  if (layout->is_passing)
    constant.data =
        weight_store_intern(emitter->terms->own, (TfoBytes){constant.data, constant.bytes});
  MapValue index = {emitter, (int)emitter->constants.count};
  if (!constant.data || !vector_push(&emitter->constants, constant) ||
      !map_put_at(&emitter->constant_indices, layout->constant.data, 0, index))
    terms_check(emitter->terms, error_no_memory());
  return index.index;
}

void emit_step(Emitter *emitter, const Term *term, const Step *step, const Layout *layouts) {
  if (!vector_reserve(&emitter->steps, 1)) terms_check(emitter->terms, error_no_memory());
  size_t position = emitter->steps.count++;
  PlanStep *added = &emitter->steps.data[position];
  *added = (PlanStep){.name = term->node ? term->node->name : "output", .step = *step};
  for (int at = 0; at < STEP_OPERANDS; at++) {
    const Layout *layout = &layouts[at];
    if (layout->space == SPACE_NONE) continue;
    Place place = {layout->space, layout->index,
                   layout->strides.offset * element_bytes(layout->type)};
    if (place.space == SPACE_CONSTANT) place.index = constant_index(emitter, layout);
    if (place.space == SPACE_BUFFER) {
      PlanBuffer *buffer = &emitter->buffers.data[place.index];
      if (buffer->first_step > position) buffer->first_step = position;
      buffer->last_step = position;
    }
    added->places[at] = place;
  }
}
