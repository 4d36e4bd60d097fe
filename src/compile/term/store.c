#include "compile/term/store.h"

#include <stdlib.h>

#include "base/arena.h"
#include "base/checksum.h"
#include "base/map.h"

typedef struct Entry {
  TfoBytes key;
  void *block;
  struct Entry *next; /* with the same checksum */
  char checksum[9];
} Entry;

struct WeightStore {
  Arena arena;
  Map entries; /* by checksum */
};

WeightStore *weight_store_new(void) { return calloc(1, sizeof(WeightStore)); }

void weight_store_free(WeightStore *store) {
  if (!store) return;
  map_free(&store->entries);
  arena_free(&store->arena);
  free(store);
}

static void *aligned_block(WeightStore *store, size_t size) {
  char *memory = malloc(size + NATIVE_ALIGNMENT);
  if (!memory || !arena_defer(&store->arena, free, memory)) return NULL;
  return memory + (-(uintptr_t)memory & (NATIVE_ALIGNMENT - 1));
}

static const Entry *find_or_add(WeightStore *store, TfoBytes key, size_t size, bool *is_new) {
  Entry fresh = {0};
  snprintf(fresh.checksum, sizeof fresh.checksum, "%08x", checksum_of(key.data, key.size));
  fresh.next = map_get(&store->entries, fresh.checksum);
  *is_new = false;
  for (const Entry *entry = fresh.next; entry; entry = entry->next)
    if (entry->key.size == key.size && memcmp(entry->key.data, key.data, key.size) == 0)
      return entry;

  void *own_key = aligned_block(store, key.size);
  fresh.block = size ? aligned_block(store, size) : own_key;
  if (!own_key || !fresh.block) return NULL;
  fresh.key = (TfoBytes){memcpy(own_key, key.data, key.size), key.size};
  Entry *entry = arena_copy(&store->arena, &fresh, 1, sizeof fresh);
  *is_new = entry && map_put(&store->entries, entry->checksum, entry);
  return *is_new ? entry : NULL;
}

void *weight_store_block(WeightStore *store, TfoBytes key, size_t size, bool *is_new) {
  const Entry *entry = find_or_add(store, key, size, is_new);
  return entry ? entry->block : NULL;
}

const void *weight_store_intern(WeightStore *store, TfoBytes bytes) {
  bool is_new;
  const Entry *entry = find_or_add(store, bytes, 0, &is_new);
  return entry ? entry->key.data : NULL;
}
