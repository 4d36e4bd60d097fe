/* Sums and products of floats, multiplied out. Libraries spell one formula in many orders, and all
 * of them give the same polynomial. Broadcasts are looked through. */
#ifndef COMPILE_FUSE_POLYNOMIAL_H
#define COMPILE_FUSE_POLYNOMIAL_H

#include "compile/term/view.h"

enum { MOST_FACTORS = 4, MOST_MONOMIALS = 6, MOST_PARTS = 32 };

typedef struct Monomial {
  double coefficient;
  int count;
  Term *factors[MOST_FACTORS]; /* in no order */
} Monomial;

typedef struct Polynomial {
  int count;
  Monomial at[MOST_MONOMIALS];
} Polynomial;

/* The terms that are left whole. Any may be NULL. */
typedef struct Atoms {
  Term *at[2];
  Term *divisor; /* one that is only divided by, and whose inverse is then a factor */
} Atoms;

/* False if the result would be too large. */
bool polynomial_of(Term *term, const Atoms *atoms, Polynomial *polynomial);

/* Removes the monomial that has exactly these factors, and gives its coefficient, or 0. */
double polynomial_take(Polynomial *polynomial, Term *const *factors, int count);

/* Removes one factor. False if the monomial lacks it. */
bool monomial_divide(Monomial *monomial, const Term *factor);

/* The sums and products that make up a term, and their operands, nearest first. */
typedef struct Parts {
  int count;
  Term *at[MOST_PARTS];
} Parts;

/* None for a term that is itself no sum or product of floats. */
Parts parts_of(Term *term);

#endif
