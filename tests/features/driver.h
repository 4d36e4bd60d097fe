/* The calls that tests/interop/features_test.py can ask for. */
#ifndef TESTS_FEATURES_DRIVER_H
#define TESTS_FEATURES_DRIVER_H

#include <tfops/tfops.h>

enum { NUMBER_COUNT = 6 };

typedef struct Arguments {
  TfoScope *root;
  const char *name;   /* for what is fitted */
  TfoOutput x;        /* of a shape that the mode may hide */
  TfoOutput constant; /* of the root */
  const char *text;   /* or NULL */
  double numbers[NUMBER_COUNT];
} Arguments;

typedef struct Call {
  const char *name;
  TfoOutput (*build)(TfoScope *s, const Arguments *a);
} Call;

/* It ends on a row of zeros. */
extern const Call calls[];

#endif
