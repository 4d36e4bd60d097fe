/* Elementwise terms and reductions. Arguments broadcast, and have one type unless a call says so.
 */
#ifndef COMPILE_TERM_ARITHMETIC_H
#define COMPILE_TERM_ARITHMETIC_H

#include "compile/term/term.h"

/* A scalar of the type. It is rounded as C converts it. */
Term *term_number(Terms *terms, ElementType type, double number);
Term *term_integer(Terms *terms, ElementType type, int64_t number);
static inline Term *term_float(Terms *terms, double number) {
  return term_number(terms, ELEMENT_FLOAT, number);
}

/* Whether a term is one float everywhere, and which. */
bool term_is_float(const Term *term, float *number);

/* The int64 index along one axis. */
Term *term_position(Terms *terms, Sizes sizes, int axis);

Term *term_unary(Terms *terms, MapOp op, Term *x);
Term *term_binary(Terms *terms, MapOp op, Term *a, Term *b);
Term *term_select(Terms *terms, Term *condition, Term *yes, Term *no);
Term *term_cast(Terms *terms, Term *x, ElementType type);

static inline Term *term_add(Terms *terms, Term *a, Term *b) {
  return term_binary(terms, MAP_ADD, a, b);
}

static inline Term *term_subtract(Terms *terms, Term *a, Term *b) {
  return term_binary(terms, MAP_SUBTRACT, a, b);
}

static inline Term *term_multiply(Terms *terms, Term *a, Term *b) {
  return term_binary(terms, MAP_MULTIPLY, a, b);
}

Term *term_activate(Terms *terms, Term *x, ActivationKind kind, float first, float second);

/* ACTIVATION_NONE for a term that is no activation. */
Activation term_activation(const Term *term);

/* Makes the plan stop with `status` unless all of the bools are true. */
void terms_require(Terms *terms, Term *condition, StepStatus status);

/* Reduces the axes whose bits are set, and keeps them with size 1. */
Term *term_reduce(Terms *terms, Term *x, Reduction reduction, unsigned axes);

#endif
