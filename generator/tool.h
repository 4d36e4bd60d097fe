/* What a program that runs once and ends needs: fatal errors, memory that lasts to the end, and
 * whole files. */
#ifndef GENERATOR_TOOL_H
#define GENERATOR_TOOL_H

#include <jansson.h>
#include <stdio.h>

#include "base/macros.h"

/* Writes the program's name and the message to stderr, and exits with status 1; but see tool_try.
 */
__attribute__((format(printf, 1, 2))) _Noreturn void tool_fail(const char *format, ...);

/* Runs `work`, and returns NULL or the message with which it failed. */
const char *tool_try(void (*work)(const void *), const void *user);

/* Zeroed memory and formatted text, neither of which is ever freed. */
void *tool_allocate(size_t count, size_t size);
__attribute__((format(printf, 1, 2))) char *tool_text(const char *format, ...);

/* Takes over a reference for good, and returns the value. */
json_t *tool_keep(json_t *value);

/* A text file's contents, without a byte order mark. */
char *tool_read(const char *path);

/* A file's text while it is being written. It must not move between the two calls. */
typedef struct Draft {
  FILE *file;
  char *text;
  size_t size;
} Draft;

FILE *draft_open(Draft *draft);

/* Replaces the file in one step, unless it holds this text already: then even its time stays. */
void draft_commit(Draft *draft, const char *path);

#endif
