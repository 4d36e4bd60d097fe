/* Writes the builders of an API. `origin` says in each file what it was generated from. */
#ifndef GENERATOR_EMIT_H
#define GENERATOR_EMIT_H

#include <stdio.h>

#include "api.h"

/* How each file starts. */
#define EMIT_STAMP "/* Typed op builders, generated from "

/* `guard` is the include guard's macro. */
void emit_header(FILE *file, Api api, const char *origin, const char *guard);

/* `header` is what follows #include, with its quotes or brackets. */
void emit_source(FILE *file, Api api, const char *origin, const char *header);

/* Writes text that stays inside a block comment, whatever it holds. */
void emit_in_comment(FILE *file, const char *text);

#endif
