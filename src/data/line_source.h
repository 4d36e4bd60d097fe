/* What the sources of lines and of CSV records share. */
#ifndef DATA_LINE_SOURCE_H
#define DATA_LINE_SOURCE_H

#include "data/private.h"

/* Lines are handled this many at a time: a function call for each would cost more than the work. */
enum { LINES_AT_ONCE = 1024 };

/* The lines of one file after the first `skip`. `path` is a string scalar. */
TfoData *text_lines(TfoScope *scope, TfoOutput path, int64_t skip);

#endif
