/* Adding values that may come from several tasks. */
#ifndef EXPR_SUM_OF_TERMS_H
#define EXPR_SUM_OF_TERMS_H

#include <tfops/types.h>

/* AddN, but with the same rounding in each run where a term is on a task of a cluster. */
TfoOutput sum_of_terms(TfoScope *s, TfoOutputs terms);

#endif
