/* Linear recurrences along an axis, which have no division and so hold at zeros to any order. */
#ifndef GRAD_RULES_RECURRENCE_H
#define GRAD_RULES_RECURRENCE_H

#include "grad/rules/common.h"

/* Moves the elements along an axis by one place, toward its start or its end, and adds zeros. */
TfoOutput toward_start(TfoScope *s, TfoOutput x, int axis);
TfoOutput toward_end(TfoScope *s, TfoOutput x, int axis);

/* Along the last axis, total[i] = terms[i] + links[i + 1] total[i + 1]. */
TfoOutput carried_back(TfoScope *s, TfoOutput terms, TfoOutput links);

#endif
