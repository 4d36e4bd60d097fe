/* The shapes that a signature is compiled for. */
#ifndef COMPILE_WRITE_INPUTS_H
#define COMPILE_WRITE_INPUTS_H

#include <tfops/compile.h>

#include "base/arena.h"

/* Gives a shape for each input, in which only the first size may be open. */
TFO_MUST_USE TfoError *inputs_shapes(Arena *arena, const TfoSignature *signature,
                                     TfoInputShapes given, TfoShape **shapes);

static inline bool shape_has_batch(TfoShape shape) { return shape.rank > 0 && shape.dims[0] < 0; }

/* Leaves out each bool scalar that has a default, such as `is_training`, which then keeps it. */
TFO_MUST_USE TfoError *inputs_without_switches(Arena *arena, TfoSignature *signature);

#endif
