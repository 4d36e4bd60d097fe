/* The error for a model with ops that have no step. Both calls pass other errors on unchanged. */
#ifndef COMPILE_WRITE_OBSTACLES_H
#define COMPILE_WRITE_OBSTACLES_H

#include "rewrite/freeze/flat.h"

/* Gives the lowering's list of such ops its heading. */
TFO_MUST_USE TfoError *obstacles_name(TfoError *error);

/* flat_specialize stops at the first op whose shapes it cannot tell. This adds the other ops of the
 * frozen graph that have no step, so that one attempt shows them all. */
TFO_MUST_USE TfoError *obstacles_add(TfoError *error, const FlatGraph *frozen);

#endif
