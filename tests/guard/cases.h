/* A case for each op type that has a guard.
 *
 * A case's arguments are words: the inputs in the registry's order, and attrs as name=value. A word
 * `good|bad` is a flaw. The op is built once with every good half, and once for each flaw with that
 * bad half alone.
 *
 *   input               is                        attr value       is
 *   float[2,3]          a placeholder             3, (1,2), 'a'    an int, ints, a string
 *   int32(1,0)          a constant vector         float, [2,3]     a dtype, a shape
 *   int64[1,2](0,5)     a constant of that shape  float(1)         a tensor
 *   3, 'a'              an int64 or string scalar int64,bool>float a function of scalars
 *   a+b, -              a list, an empty list     >dataset         one that gives `numbers`
 *   numbers, ...        a fixture of notation.c   {a+b}, true      a list, a bool
 *
 * A word `after:fixture` builds the fixture first, and passes nothing. */
#ifndef TESTS_GUARD_CASES_H
#define TESTS_GUARD_CASES_H

#include "support/support.h"

enum { MAX_FLAWS = 7, NO_FLAW = -1 };

typedef struct GuardCase {
  const char *type;
  const char *arguments;
  const char *errors[MAX_FLAWS]; /* a part of the message for each flaw, in order */
  bool removed; /* from the engine, which refuses even the valid op after the guard has passed it */
} GuardCase;

/* Each table ends with a NULL type. */
extern const GuardCase call_cases[];
extern const GuardCase dataset_cases[];
extern const GuardCase operand_cases[];
extern const GuardCase sparse_cases[];
extern const GuardCase state_cases[];

int count_flaws(const GuardCase *guard_case);

/* Builds the op with one of its flaws, counted from 0, or with NO_FLAW. */
TfoOp *build_case(TfoScope *s, const GuardCase *guard_case, int flaw);

#endif
