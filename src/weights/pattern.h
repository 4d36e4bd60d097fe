/* Patterns of names, in which a star stands for any text. */
#ifndef WEIGHTS_PATTERN_H
#define WEIGHTS_PATTERN_H

#include <tfops/types.h>

#include "base/arena.h"

enum { PATTERN_MAX_STARS = 8 };

typedef struct StarTexts {
  TfoBytes items[PATTERN_MAX_STARS];
} StarTexts;

size_t pattern_stars(const char *pattern);

/* Each star but the last takes as little as it can. */
bool pattern_match(const char *pattern, const char *name, StarTexts *texts);

/* The prefix, and then the pattern with the texts for its stars. In those a separator that is not 0
 * takes the place of "/". NULL when memory runs out. */
char *pattern_fill(Arena *arena, const char *prefix, const char *pattern, const StarTexts *texts,
                   char separator);

#endif
