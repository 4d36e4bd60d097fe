/* Sizes on the command line. */
#ifndef CLI_SIZES_H
#define CLI_SIZES_H

#include "cli.h"

/* Reads a number of at least 1, and moves past it and any spaces. */
bool size_read(const char **text, int64_t *size);

/* Reads each KEY=224,224,3. The result is to be freed even after an error. */
TFO_MUST_USE TfoError *shapes_read(TfoStrings texts, TfoInputShapes *shapes);
void shapes_free(TfoInputShapes shapes);

#endif
