/* Turning what the user and the model call things into C that means nothing else. */
#ifndef COMPILE_WRITE_NAMES_H
#define COMPILE_WRITE_NAMES_H

#include <stdio.h>
#include <tfops/error.h>

enum { LONGEST_NAME = 48 };

typedef struct Name {
  char text[LONGEST_NAME + 32];
} Name;

/* Refuses a name that cannot start identifiers and file names. */
TFO_MUST_USE TfoError *name_check_prefix(const char *prefix);

/* A parameter's name for a port: in lower case, unlike each of `taken`, and neither a keyword nor a
 * macro or type of the usual headers. `role` is "input" or "output". */
Name name_for_port(const char *key, const char *role, const char *prefix, const Name *taken,
                   size_t taken_count);

Name name_in_capitals(const char *name);

/* Writes text that stays inside a comment, on one line. Long text is cut short. */
void write_comment_text(const char *text, FILE *file);

/* Writes bytes as a string literal, in lines. */
void write_string_literal(const void *bytes, size_t size, FILE *file);

#endif
