/* A plan's constants as one block of memory, which is also the format of a weights file.
 *
 * The head has the text "tfops weights 1\n", the block's size as a uint64, two checksums of all
 * after the head, and zeros. Each constant follows once, aligned. Numbers are little-endian. */
#ifndef COMPILE_WRITE_WEIGHTS_H
#define COMPILE_WRITE_WEIGHTS_H

#include "base/arena.h"
#include "compile/plan.h"

typedef struct Weights {
  TfoBytes block;
  int64_t *offsets; /* of each constant */
} Weights;

/* The result is in the arena. */
TFO_MUST_USE TfoError *weights_gather(Arena *arena, const Plan *plan, bool as_halves,
                                      Weights *weights);

#endif
