/* Finding the passes of an unrolled loop again, so that written C holds only the first. */
#ifndef COMPILE_WRITE_LOOPS_H
#define COMPILE_WRITE_LOOPS_H

#include "compile/write/fitted.h"

/* Each pass has the same steps, and moves each of their places by the same stride. Where the steps
 * start with no loop, this is one pass of one step. */
ProgramLoop loop_at_start(const FittedStep *steps, size_t count);

#endif
