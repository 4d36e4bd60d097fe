/* The files and tables that a dataset is made from, as far as its ops show. */
#ifndef SNAPSHOT_SOURCE_FILES_H
#define SNAPSHOT_SOURCE_FILES_H

#include <tfops/tensor.h>

#include "snapshot/request.h"

typedef struct Sources {
  TfoOutputs steps;    /* the dataset, and every variant that leads to it */
  TfoOutputs names;    /* strings, of which those that name files count */
  TfoOutputs patterns; /* strings too */
  TfoOutputs tables;   /* handles; one that a callback makes is out of the scope's reach */
  bool has_callback;   /* some elements come from C code */
  bool is_unordered;   /* two passes may differ in their order, whatever seeds they are given */
} Sources;

/* Gathers the strings that the steps of a dataset are given, if any of them reads files. */
Sources sources_find(TfoScope *scope, TfoOutput dataset, TfoStrings more_patterns);

/* Finds the regular files that names and patterns stand for now, and any pipe. */
TFO_MUST_USE TfoError *sources_resolve(Arena *arena, const TfoTensor *names,
                                       const TfoTensor *patterns, Origin *origin);

#endif
