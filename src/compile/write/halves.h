/* Weights that are stored as halves. */
#ifndef COMPILE_WRITE_HALVES_H
#define COMPILE_WRITE_HALVES_H

#include "base/arena.h"
#include "compile/plan.h"

/* Makes the steps read each constant that `is_weights` as halves; its data stays floats. A gather
 * and a map read halves themselves. For any other step, a new step first widens them into a buffer.
 * The plan's new arrays are in the arena, and the new buffers have no offsets. */
TFO_MUST_USE TfoError *halves_rewrite(Arena *arena, Plan *plan);

/* Rounds to nearest, ties to even. False if a finite value is too large, which is then `*culprit`.
 */
bool halves_round(const float *values, int64_t count, uint16_t *halves, float *culprit);

#endif
