#include "features/by_name.h"

static void release_map(void *map) { map_free(map); }

static Map *map_of(TfoScope *s) { return scope_extension(s, "features", sizeof(Map), release_map); }

static const char *key_in(TfoScope *owner, const TfoScope *s, const char *kind, const char *name) {
  return scope_format(owner, "%s %s%s", kind, scope_path(s), name);
}

void *feature_reused(TfoScope *s, const char *kind, const char *name) {
  const Map *map = scope_ok(s) && scope_reuses(s) && name ? map_of(s) : NULL;
  const char *key = map ? key_in(s, s, kind, name) : NULL;
  return key ? map_get(map, key) : NULL;
}

void *feature_keep(TfoScope *s, const char *kind, const char *name, const void *object,
                   size_t size) {
  Map *map = scope_ok(s) ? map_of(s) : NULL;
  if (!map) return NULL;
  const char *key = key_in(scope_root(s), s, kind, name);
  void *copy = scope_copy(scope_root(s), object, 1, size);
  if (!key || !copy) return NULL;
  return scope_check(s, map_put(map, key, copy) ? NULL : error_no_memory()) ? copy : NULL;
}
