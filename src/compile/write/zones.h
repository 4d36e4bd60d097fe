/* Lays out a workspace whose buffers grow with the batch size. Those of each degree share a zone,
 * which is placed for a batch of 1 and then stretched, so no two meet at any size. */
#ifndef COMPILE_WRITE_ZONES_H
#define COMPILE_WRITE_ZONES_H

#include "base/arena.h"
#include "compile/plan.h"
#include "compile/write/quadratic.h"

/* Gives an offset for each of the plan's buffers, whose sizes are `bytes`, and the total. */
TFO_MUST_USE TfoError *zones_place(Arena *arena, const Plan *plan, const Quadratic *bytes,
                                   Quadratic *offsets, Quadratic *total);

/* Adds a buffer that shares its memory with none, and gives its offset. */
Quadratic zones_append(Quadratic *total, Quadratic bytes);

#endif
