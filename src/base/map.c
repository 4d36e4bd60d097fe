#include "base/map.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"

typedef struct MapSlot {
  const void *key;
  void *pointer;
  int index;
  uint32_t tag; /* a text's hash, or the index that goes with an address */
} MapSlot;

static uint32_t hash_text(const char *key) { return checksum_of(key, strlen(key)); }

static size_t hash_address(const void *address, uint32_t index) {
  uint64_t hash = ((uintptr_t)address + ((uint64_t)index << 40)) * UINT64_C(0x9e3779b97f4a7c15);
  return hash >> 32 ^ hash >> 44;
}

/* Each gives the key's slot, or the empty one where it would go. */
static MapSlot *probe_text(const Map *map, const char *key, uint32_t hash) {
  for (size_t i = hash;; i++) {
    MapSlot *slot = &map->slots[i & (map->capacity - 1)];
    if (!slot->key || (slot->tag == hash && strcmp(slot->key, key) == 0)) return slot;
  }
}

static MapSlot *probe_address(const Map *map, const void *address, uint32_t index) {
  for (size_t i = hash_address(address, index);; i++) {
    MapSlot *slot = &map->slots[i & (map->capacity - 1)];
    if (!slot->key || (slot->key == address && slot->tag == index)) return slot;
  }
}

bool map_reserve(Map *map, size_t more) {
  size_t needed = (map->count + more) * 2;
  if (needed <= map->capacity) return true;
  Map larger = {NULL, 16, map->count, map->by_address};
  while (larger.capacity < needed) larger.capacity *= 2;
  larger.slots = calloc(larger.capacity, sizeof(MapSlot));
  if (!larger.slots) return false;
  for (size_t i = 0; i < map->capacity; i++) {
    const MapSlot *slot = &map->slots[i];
    if (!slot->key) continue;
    *(map->by_address ? probe_address(&larger, slot->key, slot->tag)
                      : probe_text(&larger, slot->key, slot->tag)) = *slot;
  }
  free(map->slots);
  *map = larger;
  return true;
}

static bool fill(Map *map, MapSlot *slot, MapSlot contents) {
  map->count += !slot->key;
  *slot = contents;
  return true;
}

void *map_get(const Map *map, const char *key) {
  return map->count ? probe_text(map, key, hash_text(key))->pointer : NULL;
}

bool map_put(Map *map, const char *key, void *value) {
  uint32_t hash = hash_text(key);
  return map_reserve(map, 1) &&
         fill(map, probe_text(map, key, hash), (MapSlot){key, value, 0, hash});
}

MapValue map_get_at(const Map *map, const void *address, int index) {
  if (!map->count) return (MapValue){NULL, 0};
  const MapSlot *slot = probe_address(map, address, index);
  return (MapValue){slot->pointer, slot->index};
}

bool map_put_at(Map *map, const void *address, int index, MapValue value) {
  map->by_address = true;
  return map_reserve(map, 1) && fill(map, probe_address(map, address, index),
                                     (MapSlot){address, value.pointer, value.index, index});
}

void map_free(Map *map) {
  free(map->slots);
  *map = (Map){0};
}
