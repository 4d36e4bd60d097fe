/* Calls of the layers, each from one value to another. */
#ifndef TESTS_LAYERS_CASES_H
#define TESTS_LAYERS_CASES_H

#include <tfops/tfops.h>

typedef struct LayerCase {
  const char *name;
  bool training;
  TfoOutput (*build)(TfoScope *s, TfoOutput x);
} LayerCase;

/* It ends with a NULL name. */
extern const LayerCase layer_cases[];

#endif
