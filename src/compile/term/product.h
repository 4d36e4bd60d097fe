/* Matrix products of float terms. */
#ifndef COMPILE_TERM_PRODUCT_H
#define COMPILE_TERM_PRODUCT_H

#include "compile/term/term.h"

/* x[..., depth] * weights[depth, columns]. */
Term *term_dense(Terms *terms, Term *x, Term *weights);

/* a[..., rows, depth] * b[..., depth, columns], whose leading axes broadcast. */
Term *term_product(Terms *terms, Term *a, Term *b);

/* An equation as the Einsum op takes it, on one or two terms; `b` may be NULL. */
Term *term_einsum(Terms *terms, const char *equation, Term *a, Term *b);

#endif
