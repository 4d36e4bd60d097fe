/* Terms that only move elements about. Each refuses what would reach outside its argument. */
#ifndef COMPILE_TERM_VIEW_H
#define COMPILE_TERM_VIEW_H

#include "compile/term/term.h"

/* The view that shows a source of that rank as it is. */
View view_of_all(int rank);

Term *term_view(Terms *terms, Term *x, const View *view, Sizes sizes);
Term *term_reshape(Terms *terms, Term *x, Sizes sizes);

/* Axis i of the result is axis order.at[i] of x. */
Term *term_transpose(Terms *terms, Term *x, Sizes order);

/* Moves one axis to another position, and leaves the others in their order. */
Term *term_move_axis(Terms *terms, Term *x, int from, int to);

Term *term_slice(Terms *terms, Term *x, int axis, int64_t start, int64_t count, int64_t step);

/* One position of an axis, which the result lacks. */
Term *term_item(Terms *terms, Term *x, int axis, int64_t position);

/* As numpy broadcasts. */
Term *term_broadcast(Terms *terms, Term *x, Sizes sizes);
Sizes sizes_broadcast(Terms *terms, Sizes a, Sizes b);

/* What a term is a broadcast of, or the term itself. */
Term *term_unbroadcast(Term *term);

/* What a term is a reshaping of, or the term itself. */
static inline Term *term_unreshaped(Term *term) {
  return term->kind == TERM_RESHAPE ? term->args[0] : term;
}

/* Whether a view shows some element more than once. */
bool term_repeats(const Term *term);

/* Whether a term is a view that only puts its source's axes in another order. */
bool term_transposes(const Term *term);

Term *term_concat(Terms *terms, Term *const *parts, int count, int axis);

/* `filling` is a filled term. */
Term *term_pad(Terms *terms, Term *x, const int64_t *before, const int64_t *after, Term *filling);

/* Where a tensor's elements are, counted in elements from some base. */
typedef struct Strides {
  int64_t offset;
  int64_t at[TERM_RANK];
} Strides;

/* Row-major. Here and below, the stride of an axis of size 1 is 0. */
Strides strides_dense(Sizes sizes);
Strides strides_of_view(Strides source, const View *view, Sizes sizes);

/* The same elements under other sizes. False if no strides can say that. */
bool strides_reshape(Strides source, Sizes from, Sizes to, Strides *result);

#endif
