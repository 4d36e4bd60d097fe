/* Sizes on the command line. */
#ifndef CLI_SIZES_H
#define CLI_SIZES_H

#include "cli.h"

/* Reads the value of --NAME, a number from 1 to `most`. NULL text leaves `count` as it is. */
TFO_MUST_USE TfoError *count_read(const char *name, const char *text, int64_t most, int64_t *count);

/* Reads each KEY=224,224,3. The result is to be freed even after an error. */
TFO_MUST_USE TfoError *shapes_read(TfoStrings texts, TfoInputShapes *shapes);
void shapes_free(TfoInputShapes shapes);

/* Refuses a key that is no input's, and sizes that an input cannot have. */
TFO_MUST_USE TfoError *shapes_check(TfoInputShapes shapes, TfoPorts inputs);

/* An input's shape, with the sizes that `shapes` gives it, which have been checked. `dims` has room
 * for TFO_MAX_RANK. */
TfoShape shapes_apply(TfoInputShapes shapes, const TfoPort *input, int64_t *dims);

#endif
