/* Randomness that follows from one seed, and goes on from a checkpoint with the same bits. */
#ifndef TFOPS_RANDOM_H
#define TFOPS_RANDOM_H

#include <tfops/types.h>

TFO_BEGIN_

/* An int32[2] seed for one stateless random op:
 *
 *   TfoOutput noise = tfo_stateless_random_normal(s, shape, tfo_random_seed(s));
 *
 * Each call gives another seed, and so does each run, each call of a function and each pass of a
 * loop. They follow from tfo_scope_with_seed and from a counter. The counter is a variable, so call
 * tfo_var_initialize afterwards, and checkpoints keep it.
 *
 * In the callback of a dataset's map, filter, take-while, flat map or interleave there is no
 * variable. Each element of each pass has a seed of its own, which the iterator's position keeps.
 */
TFO_API TfoOutput tfo_random_seed(TfoScope *scope);

TFO_END_

#endif
