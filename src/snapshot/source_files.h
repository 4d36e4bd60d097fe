/* The files that a dataset is made from, as far as its ops show. */
#ifndef SNAPSHOT_SOURCE_FILES_H
#define SNAPSHOT_SOURCE_FILES_H

#include <tfops/tensor.h>

#include "snapshot/inventory.h"

typedef struct Sources {
  TfoOutputs steps;   /* the dataset, and every variant that leads to it */
  TfoOutput names;    /* a string vector, of which those that name files count */
  TfoOutput patterns; /* a string vector */
  bool has_callback;  /* some elements come from C code */
} Sources;

/* Gathers the strings that the steps of a dataset are given, if any of them reads files. */
Sources sources_find(TfoScope *scope, TfoOutput dataset, TfoStrings more_patterns);

/* The regular files that those two values name now, sorted. */
TFO_MUST_USE TfoError *sources_resolve(Arena *arena, const TfoTensor *names,
                                       const TfoTensor *patterns, Paths *files);

#endif
