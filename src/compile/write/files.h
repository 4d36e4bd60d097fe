/* Putting a compiled model's files in place. */
#ifndef COMPILE_WRITE_FILES_H
#define COMPILE_WRITE_FILES_H

#include "compile/write/text.h"

/* All are on the disk before the first replaces an old one. */
TFO_MUST_USE TfoError *files_write(const Writing *writing, const char *folder);

#endif
