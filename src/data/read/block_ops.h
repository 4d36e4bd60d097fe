/* The ops of a source that reads files. */
#ifndef DATA_READ_BLOCK_OPS_H
#define DATA_READ_BLOCK_OPS_H

#include "data/read/settings.h"
#include "graph/kernel_op.h"

/* Takes a cursor and what follows, and gives the next cursor, a status and a block's components. */
extern const Kernel read_block_kernel;

typedef struct SourceInputs {
  TfoOutput files;          /* a string scalar or vector */
  TfoOutput numbers, texts; /* the ReadSettings */
  TfoOutput steps;          /* the FoldedSteps */
} SourceInputs;

/* Sets `numbers` and `texts`. NULL texts count as "", and so does a lack of defaults. */
void settings_to_inputs(TfoScope *scope, const ReadSettings *settings, SourceInputs *inputs);

/* A status is these two values. This op takes them, and fails with a block's fault, or else tells
 * whether the block comes before the end. */
enum { STATUS_VALUES = 2 };
extern const Kernel check_block_kernel;

#endif
