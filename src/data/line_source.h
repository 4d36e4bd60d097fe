/* What the sources of lines and of CSV records share. */
#ifndef DATA_LINE_SOURCE_H
#define DATA_LINE_SOURCE_H

#include "data/dataset.h"

bool text_options_check(TfoScope *scope, const char *step, int64_t skip_lines,
                        const char *encoding);

#endif
