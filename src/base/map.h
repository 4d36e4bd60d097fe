/* A hash table from strings to pointers. It borrows its keys. A zeroed Map is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>

typedef struct Map {
  struct MapSlot *slots;
  size_t capacity;
  size_t count;
} Map;

void *map_get(const Map *map, const char *key);

/* Adds or replaces. False when memory runs out, which cannot happen within a reservation. */
bool map_put(Map *map, const char *key, void *value);
bool map_reserve(Map *map, size_t more);
void map_free(Map *map);

#endif
