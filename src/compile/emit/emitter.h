/* From terms to a plan's steps, buffers and constants. A view takes no step: it is strides into its
 * source's memory, and is copied only for a step that cannot follow them. */
#ifndef COMPILE_EMIT_EMITTER_H
#define COMPILE_EMIT_EMITTER_H

#include "base/map.h"
#include "base/vector.h"
#include "compile/term/view.h"

/* Where a term's elements are. */
typedef struct Layout {
  Space space; /* SPACE_NONE until the term is in memory */
  size_t index;
  PlanConstant constant; /* in place of the index: a plan lists only the constants that it reads */
  bool is_passing;       /* the constant is gone after lowering, so the plan needs a copy */
  ElementType type;
  Strides strides;
} Layout;

typedef struct TermState {
  Layout layout;
  size_t output;       /* if not 0, the term is computed in the plan's output before this one */
  const Term *order;   /* a transpose that is its only use, which it can be laid out for */
  const Term *indices; /* of a top-k, if they are used */

  /* Of a map that is not in memory: the size of the program that computes it. */
  int instructions;
  int operands;
} TermState;

/* The vectors and the map are the caller's to free, also after a jump. */
typedef struct Emitter {
  Terms *terms;
  TermState *states; /* by position */
  VECTOR(PlanStep) steps;
  VECTOR(PlanBuffer) buffers;
  VECTOR(PlanConstant) constants;
  Map constant_indices;
} Emitter;

/* Emits all of the terms. The steps' names belong to the graph. */
void emit_terms(Emitter *emitter);

static inline TermState *state_of(const Emitter *emitter, const Term *term) {
  return &emitter->states[term->position];
}

/* memory.c */

Layout emit_buffer(Emitter *emitter, ElementType type, Sizes sizes);
Layout output_layout(size_t index, const Term *term);

/* Row-major memory that a term is about to be computed in, and which is its layout from now on. */
Layout emit_memory(Emitter *emitter, const Term *term);

/* These put the term in memory if it is not there: anyhow, or row-major. */
Layout emit_layout(Emitter *emitter, const Term *term);
Layout emit_dense(Emitter *emitter, const Term *term);

/* Puts a term in memory, unless a map can compute it as it goes: because that costs nothing, or
 * because it is a map with no more than these uses. */
void emit_if_shared(Emitter *emitter, const Term *term, int uses);

/* `layouts` has one for each operand. */
void emit_step(Emitter *emitter, const Term *term, const Step *step, const Layout *layouts);

/* map.c */

/* Decides which arguments of a map become part of its program, and puts the others in memory. */
void emit_map_arguments(Emitter *emitter, const Term *term);

/* A step that computes or copies a term into `target`. A check has no target. */
void emit_map(Emitter *emitter, const Term *term, const Layout *target);

/* operands.c */
void emit_step_term(Emitter *emitter, const Term *term);

/* weights.c */

/* The operand `at` of a step, as the step wants it: scaled, and packed in `groups` groups of
 * `columns` in all, or plain if `groups` is 0. SPACE_NONE if the step lacks it. */
Layout emit_weights(Emitter *emitter, const Term *term, int at, int64_t columns, int64_t groups);

/* Likewise a vector with a float for each column. */
Layout emit_row(Emitter *emitter, const Term *term, int at);

#endif
