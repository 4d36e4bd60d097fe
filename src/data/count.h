/* The counts that steps take, which are numbers or computed values. */
#ifndef DATA_COUNT_H
#define DATA_COUNT_H

#include "data/dataset.h"

typedef struct Count {
  int64_t number;  /* -1 if it is computed */
  TfoOutput value; /* an int64 scalar if it is computed, and otherwise failed */
} Count;

static inline Count count_of_number(int64_t number) { return (Count){.number = number}; }

/* Refuses what is no int32 or int64 scalar. A value that is known now becomes a number. */
Count count_of_value(TfoScope *scope, TfoOutput value, const char *step, const char *name);

/* data_check_range for a number. A computed count is made to wait for the same check. */
bool count_check(TfoScope *scope, const char *step, const char *name, Count *count, int64_t low,
                 int64_t high);

/* The int64 scalar. */
TfoOutput count_value(TfoScope *scope, Count count);

#endif
