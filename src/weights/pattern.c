#include "weights/pattern.h"

#include <string.h>

size_t pattern_stars(const char *pattern) {
  size_t count = 0;
  for (; *pattern; pattern++) count += *pattern == '*';
  return count;
}

bool pattern_match(const char *pattern, const char *name, StarTexts *texts) {
  size_t length = strcspn(pattern, "*");
  if (strncmp(pattern, name, length) != 0) return false;
  name += length;
  for (TfoBytes *text = texts->items; pattern[length]; text++) {
    pattern += length + 1;
    length = strcspn(pattern, "*");
    size_t left = strlen(name);
    if (left < length) return false;
    const char *earliest = pattern[length] ? name : name + left - length;
    const char *found = memmem(earliest, strlen(earliest), pattern, length);
    if (!found) return false;
    *text = (TfoBytes){name, found - name};
    name = found + length;
  }
  return !*name;
}

char *pattern_fill(Arena *arena, const char *prefix, const char *pattern, const StarTexts *texts,
                   char separator) {
  size_t size = strlen(prefix) + strlen(pattern) + 1;
  for (size_t i = 0; i < pattern_stars(pattern); i++) size += texts->items[i].size;
  char *filled = arena_alloc(arena, size, 1);
  if (!filled) return NULL;
  char *at = stpcpy(filled, prefix);
  for (const TfoBytes *text = texts->items; *pattern; pattern++) {
    if (*pattern != '*') {
      *at++ = *pattern;
      continue;
    }
    memcpy(at, text->data, text->size);
    for (const char *end = at + text++->size; at < end; at++)
      if (*at == '/' && separator) *at = separator;
  }
  return filled;
}
