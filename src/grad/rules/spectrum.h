/* Ties among eigenvalues or singular values, where the vectors' gradient divides by zero.
 *
 * A loss of the vectors alone has a derivative there only if no turn among the tied vectors changes
 * it, and then that term is zero. If the loss uses the values too, the term is a limit that the
 * gradients of the outputs do not determine. Running the gradient is an error in that case, and
 * where no derivative exists. */
#ifndef GRAD_RULES_SPECTRUM_H
#define GRAD_RULES_SPECTRUM_H

#include "grad/rules/common.h"

typedef struct Spectrum {
  TfoOutput values; /* [..., n] */
  bool has_dy;      /* whether the loss uses the values */
  TfoOutput use;    /* [..., n], real: the size of the gradient of each value and its vectors */
  TfoOutput fault;  /* a bool scalar, once there is something to check */
} Spectrum;

/* `vectors` are the gradients of the vectors, as columns. Output 0 has the values. */
Spectrum spectrum_of(TfoScope *s, const Backward *b, TfoOutputs vectors);

/* turns[i, j] / conj(values[j] - values[i]), and zero on the diagonal and at ties. */
TfoOutput spectrum_over_gaps(TfoScope *s, Spectrum *spectrum, TfoOutput turns);

/* Notes a division by the sum of any two values, and by each one if the bool `applies` is true. */
void spectrum_note_zeros(TfoScope *s, Spectrum *spectrum, TfoOutput applies);

/* The gradient, once the checks have passed. */
TfoOutput spectrum_checked(TfoScope *s, const Spectrum *spectrum, TfoOutput gradient);

TfoOutput magnitude(TfoScope *s, TfoOutput x);

/* Whether a real value is more than rounding could make of zero, among values of size `scale`. */
TfoOutput is_significant(TfoScope *s, TfoOutput size, TfoOutput scale);

#endif
