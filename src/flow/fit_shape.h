/* What control flow needs to know and promise of static shapes. */
#ifndef FLOW_FIT_SHAPE_H
#define FLOW_FIT_SHAPE_H

#include <tfops/types.h>

/* What two shapes have in common. Its dims belong to the scope. */
TfoShape shape_common(TfoScope *scope, TfoShape a, TfoShape b);

/* The value, known to fit `spec`: checked now as far as that can be done, and otherwise when it is
 * run. The error reads "<what> is int32[2], but <source> is float[2]". */
TfoOutput fit_spec(TfoScope *scope, TfoOutput value, TfoSpec spec, const char *what,
                   const char *source);

#endif
