#include "base/map.h"

#include <crc32c/crc32c.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct MapSlot {
  const char *key;
  void *value;
  uint32_t hash;
} MapSlot;

static uint32_t hash_of(const char *key) { return crc32c_value((const uint8_t *)key, strlen(key)); }

/* The key's slot, or the empty one where it would go. */
static MapSlot *probe(const Map *map, const char *key, uint32_t hash) {
  for (size_t i = hash;; i++) {
    MapSlot *slot = &map->slots[i & (map->capacity - 1)];
    if (!slot->key || (slot->hash == hash && strcmp(slot->key, key) == 0)) return slot;
  }
}

void *map_get(const Map *map, const char *key) {
  return map->count ? probe(map, key, hash_of(key))->value : NULL;
}

bool map_reserve(Map *map, size_t more) {
  size_t needed = (map->count + more) * 2;
  if (needed <= map->capacity) return true;
  Map larger = {NULL, 16, map->count};
  while (larger.capacity < needed) larger.capacity *= 2;
  larger.slots = calloc(larger.capacity, sizeof(MapSlot));
  if (!larger.slots) return false;
  for (size_t i = 0; i < map->capacity; i++)
    if (map->slots[i].key) *probe(&larger, map->slots[i].key, map->slots[i].hash) = map->slots[i];
  free(map->slots);
  *map = larger;
  return true;
}

bool map_put(Map *map, const char *key, void *value) {
  if (!map_reserve(map, 1)) return false;
  uint32_t hash = hash_of(key);
  MapSlot *slot = probe(map, key, hash);
  map->count += !slot->key;
  *slot = (MapSlot){key, value, hash};
  return true;
}

void map_free(Map *map) {
  free(map->slots);
  *map = (Map){0};
}
