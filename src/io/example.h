/* What the encoder and the decoder of examples share. */
#ifndef IO_EXAMPLE_H
#define IO_EXAMPLE_H

#include <string.h>
#include <tfops/sequence_example.h>

/* A feature and a feature list both start with their name. */
static inline const char *name_of(const void *item) { return *(const char *const *)item; }

static inline int compare_names(const void *a, const void *b) {
  return strcmp(name_of(a), name_of(b));
}

#endif
