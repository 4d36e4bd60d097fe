/* Terms whose elements are known while lowering. */
#ifndef COMPILE_TERM_CONSTANT_H
#define COMPILE_TERM_CONSTANT_H

#include "compile/term/view.h"

/* Lasting data is borrowed, and other data copied. Equal elements make a filled term. */
Term *term_constant(Terms *terms, ElementType type, Sizes sizes, const void *data, bool is_lasting);

/* Floats that were worked out from other constants, and are lasting if all of those are. */
Term *term_computed(Terms *terms, Sizes sizes, const float *floats, bool is_lasting);

/* All that decides the elements of a constant term, in row-major order. It has no padding, so its
 * bytes can be a key. */
typedef struct ConstantElements {
  const void *data; /* NULL if all are `value` */
  int64_t value;
  int64_t is_lasting;
  int64_t rank;
  int64_t sizes[TERM_RANK];
  Strides strides;
} ConstantElements;

/* False unless the term is floats that are constant, or a view or reshaping of such. */
bool term_elements(Term *term, ConstantElements *elements);

/* Copies the first `count`. */
void elements_read(const ConstantElements *elements, int64_t count, float *floats);

/* For a constant that is the same in each row when its elements are taken `columns` at a time, and
 * is finite: that row. Otherwise NULL. */
float *term_row(Terms *terms, Term *term, int64_t columns, bool *is_lasting);

#endif
