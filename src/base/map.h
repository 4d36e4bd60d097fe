/* The hash table. A zeroed Map is empty. One map has keys of one kind: texts, or addresses. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stdbool.h>
#include <stddef.h>

typedef struct Map {
  struct MapSlot *slots;
  size_t capacity;
  size_t count;
  bool by_address;
} Map;

/* Keys that are texts, which the map borrows. An absent key gives NULL. */
void *map_get(const Map *map, const char *key);

/* Adds or replaces. False when memory runs out, which cannot happen within a reservation. */
bool map_put(Map *map, const char *key, void *value);

/* Keys that are an address other than NULL and an index, such as an op and one of its outputs. The
 * value is a like pair, of which the caller may use either half. An absent key gives zeros. */
typedef struct MapValue {
  void *pointer;
  int index;
} MapValue;

MapValue map_get_at(const Map *map, const void *address, int index);
bool map_put_at(Map *map, const void *address, int index, MapValue value);

bool map_reserve(Map *map, size_t more);
void map_free(Map *map);

#endif
