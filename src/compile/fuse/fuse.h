/* Patterns: several terms that one step computes. Each is a TermRule. A term that no pattern
 * matches keeps its own general step, so a near miss is only slower. */
#ifndef COMPILE_FUSE_FUSE_H
#define COMPILE_FUSE_FUSE_H

#include "compile/term/arithmetic.h"
#include "compile/term/view.h"

/* Applies all of them, in the order below. */
void terms_fuse(Terms *terms);

Term *fuse_norm(Terms *terms, Term *term, void *user);
Term *fuse_activation(Terms *terms, Term *term, void *user);
Term *fuse_attention(Terms *terms, Term *term, void *user);
Term *fuse_sequence(Terms *terms, Term *term, void *sequences);
Term *fuse_epilogue(Terms *terms, Term *term, void *user);
Term *fuse_bottleneck(Terms *terms, Term *term, void *user);
Term *fuse_lstm_cell(Terms *terms, Term *term, void *user);

/* What fuse_sequence has to know of the whole graph beforehand. */
void *sequences_find(Terms *terms);

/* The step that a term is, or is a reshaping of, if nothing else uses it. Otherwise NULL. */
static inline Term *sole_step(Term *term) {
  Term *step = term_unreshaped(term);
  return step->kind == TERM_STEP && term->uses == 1 && step->uses == 1 ? step : NULL;
}

#endif
