/* Small programs with calls, control flow, lists and arrays, whose gradients are checked. */
#ifndef TESTS_GRAD_PROGRAMS_H
#define TESTS_GRAD_PROGRAMS_H

#include "flow/bodies.h"

typedef enum Limit {
  NO_LIMIT = 0,
  NO_REPEAT = 1,  /* its bodies use arrays, and cannot run again */
  FIRST_ORDER = 2 /* it reads an array's element twice, or makes arrays in a loop */
} Limit;

typedef struct Program {
  const char *name;
  TfoOutput (*build)(TfoScope *s, TfoOutput x); /* x is double[3,2], and positive */
  int limits;
} Program;

/* The list ends with a NULL name. */
extern const Program programs[];

#endif
