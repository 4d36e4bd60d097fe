/* Pastes the parts of native/ that some steps need into one file, as native/README.md describes. */
#ifndef COMPILE_WRITE_PASTE_H
#define COMPILE_WRITE_PASTE_H

#include "compile/write/fitted.h"

/* `cap` starts the names of the macros that cap the instruction set, such as "NET_INSTRUCTIONS". */
TFO_MUST_USE TfoError *paste_native(Arena *arena, const Fitted *fitted, const char *cap,
                                    FILE *file);

/* Whether some file of native/ holds this text. */
bool native_mentions(const char *text);

#endif
