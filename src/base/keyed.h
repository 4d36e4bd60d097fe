/* Items whose first field is their key or name, as a string. */
#ifndef BASE_KEYED_H
#define BASE_KEYED_H

#include <string.h>

static inline const char *keyed_text(const void *item) { return *(const char *const *)item; }

/* For qsort and bsearch. */
static inline int keyed_compare(const void *a, const void *b) {
  return strcmp(keyed_text(a), keyed_text(b));
}

#endif
